"""Code that would take a naive interpreter for ever still finishes, and says what was cut."""

LEAK = """
X = StandardScaler().fit_transform(X)
a, b, c, d = train_test_split(X, y, random_state=0)
SVC().fit(a, c).score(b, d)
"""


def doubling(leaf):
    levels = (f"def f{n}(X):\n    return f{n - 1}(f{n - 1}(X))\n" for n in range(1, 31))
    return f"def f0(X):\n    return {leaf}\n{''.join(levels)}X = f30(pd.read_csv('x.csv'))\n"


def test_a_doubling_call_graph_of_plain_helpers(codes):
    assert codes(doubling("X.dropna()") + LEAK) == ["TUN101"]


def test_a_doubling_call_graph_that_learns_says_it_was_cut_short(codes):
    assert codes(doubling("X - X.mean()") + LEAK) == ["TUN001", "TUN101"]


def test_recursion(codes):
    program = "def even(X):\n    return odd(X)\ndef odd(X):\n    return even(X)\nX = odd(X)\n"
    assert codes(program + LEAK) == ["TUN101"]


def test_nested_loops_and_containers_that_hold_themselves(codes):
    loops = "".join(f"{' ' * n}for v{n} in list('abcdefgh') + ['i', 'j']:\n" for n in range(12))
    knots = (
        "knot = [X]\n" + "knot = [knot] * 200\nknot.append(knot)\n" * 8 + "print(np.array(knot))\n"
    )
    assert codes(f"{loops}{' ' * 12}print(v0)\n{knots}{LEAK}") == ["TUN101"]


def test_arithmetic_on_constants_stays_small(codes):
    program = "n = 9 ** 9 ** 9\ns = 'x'\n" + "s = s + s\n" * 60 + "r = list(range(10 ** 12))\n"
    assert codes(program + LEAK) == ["TUN101"]


def test_long_chains(codes):
    branches = "if mode == 0:\n    pass\n" + "".join(
        f"elif mode == {n}:\n    pass\n" for n in range(1, 450)
    )
    assert codes(f"X = X{'.copy()' * 300}\n{branches}{LEAK}") == ["TUN101"]


def test_a_helper_is_read_again_for_new_arguments_however_often_it_was_called(codes):
    helper = "def apply(step, data):\n    return step(data)\nX = pd.read_csv('x.csv')\n"
    plain = "X = apply(lambda d: d.dropna(), X)\n" * 50
    leak = LEAK.replace("StandardScaler().fit_transform(X)", "apply(lambda d: d - d.mean(), X)")
    assert codes(helper + plain + leak) == ["TUN101"]


def test_a_long_chain_of_tests_on_column_names(codes):
    tests = " and ".join(f"c != 'id{n}'" for n in range(60))
    program = f"df = pd.read_csv('x.csv')\nX = df[[c for c in df.columns if {tests}]]\n"
    assert codes(program + "SVC().fit(X, df['y'])") == ["TUN106"]
