"""The content security policy, as Chromium enforces it."""

from playwright.sync_api import expect

from accounts.models import User


def test_markup_that_got_into_a_page_could_run_nothing(page, live_server, expected_errors):
    expected_errors.append("(?i)content security policy")
    page.goto(f"{live_server.url}/sign-in/")
    with page.expect_event("pageerror", lambda error: "script-src" in error.message):
        page.evaluate(
            """() => {
              const script = document.createElement("script");
              script.textContent = "document.title = 'ran'";
              document.body.append(script);
            }"""
        )
    assert "Sign in" in page.title()


def test_the_admin_works_under_it(page, live_server, expected_errors):
    expected_errors.append("favicon")
    User.objects.create_superuser("ada", password="seven green herons")
    page.goto(f"{live_server.url}/admin/accounts/user/")
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("seven green herons")
    page.get_by_role("button", name="Log in").click()
    page.locator("#result_list").get_by_role("link", name="ada").click()
    expect(page.get_by_role("heading", name="Change user")).to_be_visible()
