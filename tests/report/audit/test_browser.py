"""The HTML page as Chromium draws it."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

# The lowest WCAG contrast of any text with what is behind it, and the page's own luminance.
CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = (...layers) => {
    for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
      v => v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const texts = [...document.querySelectorAll("main *")].filter(
    e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()));
  const ratios = texts.map(e => {
    const style = getComputedStyle(e), ink = e instanceof SVGElement ? style.fill : style.color;
    const [a, b] = [luminance(...behind(e)) + 0.05, luminance(ink) + 0.05];
    return Math.max(a / b, b / a);
  });
  return [Math.min(...ratios), luminance(...behind(document.querySelector("main")))];
}"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs `chromium` on PATH")


def test_the_page_is_readable_in_light_and_dark_and_on_a_phone(busy_report, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    path = tmp_path / "audit.html"
    busy_report("<b>a_long_name_" + "x" * 60).save(path)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        assert (requests, complaints) == ([path.as_uri()], [])

        assert page.inner_text("h1") == "Neither score can be trusted"
        assert page.locator(".verdict").first.bounding_box()["y"] < 400
        assert not page.locator(".flow").first.is_visible()
        for part in page.locator(".part > summary").all():
            part.click()
        assert page.locator(".flow svg.faulty rect.all").first.bounding_box()["width"] > 100
        assert page.locator(".heat td.winner").count() == 1

        hidden = page.locator(".searches details td").first
        assert not hidden.is_visible()
        page.locator(".searches details summary").first.click()
        assert hidden.is_visible()

        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            contrast, brightness = page.evaluate(CONTRAST)
            assert contrast >= 4.5, scheme
            assert (brightness > 0.5) == (scheme == "light")

        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
