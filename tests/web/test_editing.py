from playwright.sync_api import expect

from tests.web.browsing import (
    THREE_POINTS_LINK,
    figure,
    on_screen,
    open_playground,
    overflows,
    press,
    screen_position,
    shown_rows,
)

THREE_ROWS = [[3, 3, 1], [4, 3, 1], [1, 1, -1]]


def test_the_mouse_adds_drags_flips_and_deletes(page):
    open_playground(page, THREE_POINTS_LINK)
    first, second, third = on_screen(page, 2, 1), on_screen(page, 3.5, 1.5), on_screen(page, 1.2, 2.7)
    page.mouse.click(*first)
    page.get_by_label("Add −1").check()
    page.mouse.click(*second)
    assert shown_rows(page) == [*THREE_ROWS, [2, 1, 1], [3.5, 1.5, -1]]

    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*third, steps=5)
    page.mouse.up()
    page.mouse.dblclick(*second)
    assert shown_rows(page) == [*THREE_ROWS, [1.2, 2.7, 1], [3.5, 1.5, 1]]

    press(page, "Delete")
    assert shown_rows(page) == [*THREE_ROWS, [1.2, 2.7, 1]]
    for _ in ("delete", "flip", "drag"):
        press(page, "Undo")
    assert shown_rows(page) == [*THREE_ROWS, [2, 1, 1], [3.5, 1.5, -1]]


def test_a_typed_point_outside_the_view_is_brought_into_it(page):
    open_playground(page, THREE_POINTS_LINK)
    press(page, "Select row 1")
    page.get_by_label("x₁").fill("40.125")
    page.keyboard.press("Enter")
    assert shown_rows(page)[1] == [40.125, 3, 1]
    box = page.locator("#plot").bounding_box()
    assert box["x"] < screen_position(page, 1)[0] < box["x"] + box["width"]


def test_the_keyboard_alone_builds_a_problem(page):
    open_playground(page, "points=&labels=")
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "plot":
            break
    for key in ("a", "a", "f", "Shift+ArrowRight", "Shift+A", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    assert shown_rows(page) == [[0, 0, 1], [2, 0, -1], [3, 0.2, -1]]
    expect(page.locator("[aria-live]")).to_have_text("Row 2, class −1, at 3, 0.2.")
    for key in ("p", "Delete"):
        page.keyboard.press(key)
    assert shown_rows(page) == [[0, 0, 1], [3, 0.2, -1]]
    page.keyboard.press("Control+z")
    expect(figure(page, "w₁")).to_have_text("−1")


def test_a_finger_edits_points_and_still_scrolls_the_page(phone):
    open_playground(phone, THREE_POINTS_LINK)
    touchscreen = phone.context.new_cdp_session(phone)

    def swipe(start, end):
        for step in range(6):
            x, y = (one + (other - one) * step / 5 for one, other in zip(start, end, strict=True))
            kind = "touchMove" if step else "touchStart"
            touchscreen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        touchscreen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    phone.touchscreen.tap(*on_screen(phone, 2, 1))
    expect(phone.locator("#selected-row")).to_have_text("Row 3")
    swipe(on_screen(phone, 2, 1), on_screen(phone, 2, 2.5))
    assert phone.evaluate("scrollY") == 0
    phone.get_by_role("button", name="Flip class").tap()
    expect(phone.locator("[aria-live]")).to_contain_text("class −1")
    assert shown_rows(phone) == [*THREE_ROWS, [2, 2.5, -1]]

    scrolled = phone.evaluate("scrollY")
    swipe(on_screen(phone, 3.5, 1), on_screen(phone, 3.5, 2.5))
    phone.wait_for_function("before => scrollY > before", arg=scrolled)
    assert shown_rows(phone) == [*THREE_ROWS, [2, 2.5, -1]]
    assert not overflows(phone)


def test_a_reload_keeps_the_edits_to_a_shared_problem(page):
    open_playground(page, THREE_POINTS_LINK)
    press(page, "Select row 1")
    press(page, "Flip class")
    page.reload()
    assert shown_rows(page) == [[3, 3, 1], [4, 3, -1], [1, 1, -1]]
