"""`lakelet report`, in a browser."""

import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

import lakelet as ll
from harness.browser import chromium
from scratch_project import run_command

HOSTILE = "</text></svg></pre></script><img src=x onerror=window.ran=1>'&amp;{}"


def write_report(lake_folder):
    page = lake_folder.with_suffix(".html")
    run_command("report", lake_folder, "--output", page, check=True)
    return page


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """100 views in five layers. Those that come from `orders` are stale."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "regions.csv").write_text("k,name\n1,north\n")
    with ll.open(folder / "shop") as lake:
        lake.sql("CREATE TABLE orders (k BIGINT PRIMARY KEY, amount DECIMAL(12, 2)); INSERT INTO orders VALUES (1, 2)")
        lake.add_source("regions", ll.FileSource(folder / "regions.csv"))
        for layer in range(5):
            for number in range(20):
                source = f"model_{layer - 1}_{number}" if layer else ["orders", "regions"][number % 2]
                lake.create_view(f"model_{layer}_{number}", f"SELECT k, count(*) AS n FROM {source} GROUP BY k")
        lake.add_sink("model_4_0", ll.ParquetSink(folder / "out.parquet", name="export"))
        with lake.run("copy", f=datetime(2026, 1, 1)) as run:
            run.write_table("copied", run.read_delta("orders").upserts)
        for key in (2, 3):
            lake.refresh()
            lake.append("orders", [{"k": key}])
    return write_report(folder / "shop")


@pytest.fixture
def visit(browser):
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    context.set_default_timeout(60_000)
    problems = []

    def open_page(path):
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert problems == []


def node(page, name):
    return page.locator(".node").filter(has=page.locator("text", has_text=re.compile(f"^{name}$")))


def test_a_hundred_models_are_legible_and_apart(visit, shop):
    page = visit(shop)
    boxes = page.eval_on_selector_all(".node rect", "all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert len(boxes) == 105
    for i, a in enumerate(boxes):
        assert a["height"] >= 24
        assert all(abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"] for b in boxes[:i])
    assert page.locator(".edge").count() == 103
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_what_is_stale_is_marked_and_can_be_picked(visit, shop):
    page = visit(shop)
    assert page.locator(".node.stale").count() == 50 + 3
    page.get_by_label("Only stale").check()
    expect(page.locator("details:visible")).to_have_count(53)
    page.get_by_label("Find by name").fill("MODEL_0_1")
    expect(page.locator("details:visible summary b")).to_have_text([f"model_0_1{digit}" for digit in "02468"])
    expect(page.locator("details:visible summary .stale").first).to_have_text("stale: behind orders")


def test_pointing_at_a_view_shows_its_lineage(visit, shop):
    page = visit(shop)
    node(page, "model_2_0").hover()
    lit = page.locator(".node:not(.dim) text:not(.flag)").all_text_contents()
    assert sorted(lit) == ["export", *(f"model_{layer}_0" for layer in range(5)), "orders"]


def test_a_click_opens_a_view_and_leads_to_its_table(visit, shop):
    page = visit(shop)
    node(page, "model_0_0").click()
    view = page.locator("details[open]")
    expect(view.locator("pre")).to_have_text("SELECT k, count(*) AS n FROM orders GROUP BY k")
    expect(view.get_by_role("row").filter(has_text="aggregate")).to_contain_text(re.compile(r"2 rows, \d+ bytes"))
    assert [bar.get_attribute("class") for bar in view.locator(".bar").all()] == ["bar full", "bar incremental"]
    expect(view.locator(".bar title").last).to_contain_text("+1 -0 rows")
    view.get_by_role("link", name="orders").click()
    table = page.locator("details[open]").first
    expect(table).to_be_in_viewport()
    expect(table.get_by_role("row").filter(has_text="primary key")).to_contain_text("BIGINT")
    expect(table).to_contain_text("DECIMAL(12,2)")
    expect(table.get_by_role("row").filter(has_text="append")).to_have_count(2)


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_light_and_dark(visit, shop, scheme):
    page = visit(shop)
    page.emulate_media(color_scheme=scheme)

    def brightness(selector, name):
        return luminance(page.eval_on_selector(selector, f"one => getComputedStyle(one).{name}"))

    for is_dark in (scheme == "dark", scheme != "dark"):
        ground = brightness("body", "backgroundColor")
        assert (ground < 0.1) == is_dark
        for ink in [brightness(selector, "color") for selector in ("h1", ".faint", "summary .stale", "dd a")]:
            assert (max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) >= 4.5
        page.get_by_role("button", name="Light or dark").click()


def test_names_and_sql_stay_text(visit, tmp_path):
    query = f'SELECT "{HOSTILE}", $${HOSTILE}"$$ AS b FROM "{HOSTILE.replace("=", "")}"'.replace("window.", "window_")
    with ll.open(tmp_path / "<i>lake") as lake:
        name = HOSTILE.replace("window.", "window_")
        lake.create_table(name.replace("=", ""), [{name: 1}])
        lake.create_view(name, query)
    page = visit(write_report(tmp_path / "<i>lake"))
    assert page.locator("img, i").count() == 0
    assert page.locator("h1").text_content() == "<i>lake"
    assert page.locator("pre").text_content() == query
    assert name in page.locator("summary b").all_text_contents()


def test_plain_views_comments_and_checks_are_shown(visit, tmp_path):
    with ll.open(tmp_path / "checked") as lake:
        lake.sql("CREATE TABLE orders AS SELECT 1 AS k, -5 AS n; CREATE VIEW staged AS FROM orders WHERE k > 0")
        checks = [ll.Unique("k"), ll.Range("n", 0, on_fail="warn"), ll.Accepted("k", [1, 2])]
        lake.create_view("mart", "FROM staged", checks=checks)
        quoted = HOSTILE.replace("'", "''")
        lake.sql(f"COMMENT ON VIEW staged IS '{quoted}'; COMMENT ON COLUMN mart.n IS 'In cents'")
    page = visit(write_report(tmp_path / "checked"))
    assert (page.locator(".node").count(), page.locator(".node.plain").count(), page.locator(".edge").count()) == (
        3,
        1,
        2,
    )
    staged, mart = (page.locator("details").filter(has=page.locator("b", has_text=name)) for name in ["staged", "mart"])
    for text in ["plain view", HOSTILE, "FROM orders WHERE k > 0"]:
        expect(staged).to_contain_text(text)
    expect(mart).to_contain_text("In cents")
    expect(mart.locator("summary")).to_contain_text("1 warning")
    outcomes = {
        row.locator("td").nth(0).text_content(): row.locator("td").nth(2).text_content()
        for row in mart.locator(".checks tr").all()[1:]
    }
    assert outcomes == {"Unique(k)": "passed", "Range(n, low=0)": "1 row failed", "Accepted(k, [1, 2])": "passed"}
