"""Teaching the interpreter a team's own functions."""

TEAM_PROGRAM = """
    import acme
    from sklearn.svm import SVC

    table = acme.warehouse("visits")
    a, b = acme.carve(acme.whiten(table))
    model = SVC().fit(a.drop(columns="y"), a.y)
    acme.grade(b.y, model.predict(b.drop(columns="y")))
"""


def test_taught_functions_reveal_a_leak(codes):
    assert codes(TEAM_PROGRAM) == []
    assert codes(TEAM_PROGRAM, {"acme.carve": "split", "acme.whiten": "learn"}) == ["TUN101"]


def test_a_taught_loader_and_metric_reveal_reuse(codes):
    program = """
        import acme
        from sklearn.svm import SVC

        a, b = acme.history(), acme.sealed()
        acme.grade(b.y, SVC().fit(a[["x"]], a.y).predict(b[["x"]]))
        acme.grade(b.y, SVC(C=9).fit(a[["x"]], a.y).predict(b[["x"]]))
    """
    assert codes(program) == []
    assert codes(program, {"acme.sealed": "load test", "acme.grade": "metric"}) == ["TUN204"]


def test_a_first_party_function_can_be_taught(codes):
    program = """
        def publish(name, value):
            queue.put((name, value))

        search = GridSearchCV(SVC(), {"C": [1, 2]}).fit(X, y)
        publish("test accuracy", search.best_score_)
    """
    assert codes(program, {"program.publish": "report"}) == ["TUN201"]


def test_a_taught_resampler(codes):
    program = """
        import acme

        X, y = acme.more(X, y)
        a, b, c, d = train_test_split(X, y)
        SVC().fit(a, c).score(b, d)
    """
    assert codes(program, {"acme.more": "resample"}) == ["TUN103"]


def test_taught_parameters_and_clauses(codes):
    program = """
        import acme

        a, b = train_test_split(acme.level(acme.connect(), pd.read_csv("t.csv"), by={}))
        SVC().fit(a[["x"]], a.y).score(b[["x"]], b.y)
    """
    taught = {"acme.level": "learn (connection, table: data); unless by='row'"}
    assert codes(program.format("'column'"), taught) == ["TUN101"]
    assert codes(program.format("'row'"), taught) == []
