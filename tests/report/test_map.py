"""The map, by mouse, keyboard and finger."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from scipy.ndimage import label

from styleprint.report.atlas import grid_order
from tests.report.pages import pictured, view


@settings(max_examples=20)
@example(200)
@given(st.integers(1, 200))
def test_the_map_gives_each_image_one_cell(count):
    order, columns = grid_order(np.random.default_rng(count).normal(size=(count, 2)), np.arange(count) % 150)
    assert sorted(order) == list(range(count)) and columns**2 >= count


def test_near_cells_are_near_in_style_and_each_group_is_in_one_piece():
    styles = np.random.default_rng(0).uniform(size=(900, 2)).astype(np.float32)
    groups = (3 * styles[:, 0]).astype(np.int64)
    order, columns = grid_order(styles, groups)
    steps = np.linalg.norm(np.diff(styles[order].reshape(columns, columns, 2), axis=0), axis=2)
    assert steps.mean() < 0.1  # any two are 0.52 apart
    assert [label(groups[order].reshape(columns, columns) == group)[1] for group in range(3)] == [1, 1, 1]


def spot(page, across, down):
    box = page.locator("#map-canvas").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def under(page, x, y):
    page.mouse.move(x, y)
    return page.inner_text("#map-path")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_the_map_zooms_at_the_pointer_drags_and_keeps_its_slider_and_address_in_step(visit, tinted_report):
    page = visit(tinted_report, "#map")
    x, y = spot(page, 0.58, 0.68)
    before, slider = under(page, x, y), page.locator("#zoom")
    page.mouse.wheel(0, -450)
    expect(slider).not_to_have_value("0")
    assert under(page, x, y) == before != ""
    drag(page, (x, y), (x + 170, y - 150))
    assert under(page, x + 170, y - 150) == before != under(page, x, y) and page.is_hidden("#viewer")
    page.mouse.click(x + 170, y - 150)
    expect(page.locator("#viewer-path")).to_have_text(before.partition(" · ")[2])
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.reload()
    assert under(page, x + 170, y - 150) == before
    page.click("#zoom-fit")
    expect(slider).to_have_value("0")
    slider.fill("1")
    page.click("#zoom-out")
    assert 0 < float(slider.input_value()) < 1


def test_groups_are_marked_and_a_selection_opens_as_a_grid(visit, tinted_report):
    page = visit(tinted_report, "#map")
    page.wait_for_function("() => document.querySelector('#pins > *').style.translate")
    for pin in page.locator("#pins .badge").all():
        box = pin.bounding_box()
        assert under(page, box["x"] + 15, box["y"] + 15).startswith(f"Group {pin.inner_text()} ")
    corners = spot(page, 0.4, 0.3), spot(page, 0.6, 0.5)
    ends = [under(page, *corner).partition(" · ")[2] for corner in corners]
    page.click("#select")
    drag(page, *corners)
    page.click("#map-open")
    expect(view(page).locator("h1")).to_have_text("Map selection")
    paths = pictured(view(page))
    assert [paths[0], paths[-1]] == ends and 4 <= len(paths) < 30


def test_the_map_works_by_keyboard(visit, tinted_report):
    page = visit(tinted_report, "#map")
    page.focus("nav a:last-child")
    for key in ("Tab", "ArrowRight", "+", "Shift+ArrowDown", "Shift+ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#map-open")).to_have_text("Open 4 images")
    expect(page.locator("#tray-count")).to_have_text("1 picked")
    assert float(page.input_value("#zoom")) > 0
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-path")).to_have_text(page.inner_text("#map-path").partition(" · ")[2])
    page.keyboard.press("Escape")
    expect(page.locator("#map-canvas")).to_be_focused()


@pytest.mark.parametrize("by", ["finger", "wheel"])
def test_on_a_phone_the_page_scrolls_past_the_map_and_two_fingers_zoom_it(visit, tinted_report, by):
    page = visit(tinted_report, "#map", phone=True)
    x, y = spot(page, 0.5, 0.6)
    device = page.context.new_cdp_session(page)

    def touch(*moves):
        for kind, points in [("touchStart", moves[0]), *(("touchMove", move) for move in moves[1:]), ("touchEnd", [])]:
            fingers = [{"x": x + right, "y": y + down} for right, down in points]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    if by == "finger":
        touch(*([(0, -step)] for step in range(0, 100, 20)))
    else:
        page.mouse.move(x, y)
        page.mouse.wheel(0, 80)
    page.wait_for_function("() => scrollY > 0")
    assert page.input_value("#zoom") == "0"
    page = visit(tinted_report, "#map", phone=True)
    device = page.context.new_cdp_session(page)
    touch(*([(-gap, 0), (gap, 0)] for gap in range(20, 90, 10)))
    expect(page.locator("#zoom")).not_to_have_value("0")
    page.touchscreen.tap(x, y)
    page.locator("#by-style .tile").last.tap()
    page.tap("#close")
    expect(page.locator("#viewer")).to_be_hidden()
