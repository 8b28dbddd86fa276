import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.system


@pytest.fixture
def tab():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page(offline=True, viewport={"width": 1100, "height": 800})
        browser.close()


def test_the_page_is_quiet_offline_and_shows_names_as_text(tab, odd_page, odd_names, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(odd_page, encoding="utf-8")
    trouble, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda detail: trouble.append(detail))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri(), wait_until="networkidle")

    assert tab.locator("#verdict").bounding_box()["y"] < 200
    link = tab.locator(".network a[href]").last
    link.click()
    assert tab.locator(link.get_attribute("href")).is_visible()

    tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    shown = tab.inner_text("main")
    assert [name for name in odd_names if name not in shown] == []
    assert tab.locator("script, img, u").count() == 0
    left = tab.locator(".network").bounding_box()["x"]
    assert all(label.bounding_box()["x"] >= left for label in tab.locator(".label").all())
    for width in (1100, 400):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert trouble == []
    assert requests == [path.as_uri()]
