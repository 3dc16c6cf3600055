"""The system's Chromium, and checks that any page must pass."""

import os
import shutil
import time

import pytest
from axe_playwright_python.base import AXE_SCRIPT, AxeResults
from playwright.sync_api import Error

PATIENCE_MS = 20_000
CHROMIUM_FLAGS = [
    # All tabs of a context share one renderer process, which keeps the scripts it has compiled.
    "--renderer-process-limit=1",
    "--disable-site-isolation-trials",
    # No page lives long enough to repay the slower of the optimising compilers.
    "--js-flags=--no-flush-bytecode --single-threaded-gc --min-semi-space-size=16 --no-opt",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--in-process-gpu",
    # A tab keeps its compositor from page to page. The first feature is Playwright's own.
    "--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2,"
    "RenderDocument:level/subframe",
]
# What is left of a 1366×768 screen under the browser's own bars.
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
TABLET = {"viewport": {"width": 768, "height": 950}, "has_touch": True, "is_mobile": True}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
}"""
# Whatever the content security policy blocks fails the test, like any other error.
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
  throw new Error(`Content security policy: ${event.violatedDirective} ${event.blockedURI}`);
})"""

AXE_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# A quarter of a scan would go on parsing the same few colours for each text.
REMEMBER_COLOURS = """
const { Color } = window.axe.commons.color, { parseString } = Color.prototype, parsed = new Map();
Color.prototype.parseString = function (text) {
  if (!parsed.has(text)) parsed.set(text, parseString.call(new Color(), text));
  const { r, g, b, alpha } = parsed.get(text);
  return Object.assign(this, { r, g, b, alpha });
};"""
DEFINE_AXE = f"window.loadAxe = function () {{ {AXE_SCRIPT}\n;{REMEMBER_COLOURS} }}"
RUN_AXE = """async (tags) => {
  if (!window.axe) loadAxe();
  const { violations } = await axe.run({ runOnly: tags, resultTypes: ["violations"] });
  return { violations };
}"""


def find_chromium(*, with_settings=False):
    """The headless shell takes half the CPU time, but has no profile to set."""
    shell = () if with_settings else ("chromium-headless-shell",)
    for name in (*shell, "chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    give_up("Chromium is not on PATH")


def watch_errors(context):
    """Return a list that collects the errors of the context's pages."""
    errors = []

    def note_message(message):
        if message.type == "error":
            errors.append(f"{message.text} at {message.location['url']}")

    context.add_init_script(REPORT_VIOLATIONS)
    context.on("console", note_message)
    context.on("weberror", lambda thrown: errors.append(str(thrown.error)))
    return errors


def wait_until(page, condition):
    """Return the function's first true value, on this page or one that follows it.

    `wait_for_function` would load 340 KB of script into each page, and have it drawn at each frame.
    """
    poll = f"""async () => {{
      for (let turn = 0; turn < 50; turn++) {{
        const value = ({condition})();
        if (value) return value;
        await new Promise((resolve) => setTimeout(resolve, 20));
      }}
    }}"""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while time.monotonic() < deadline:
        try:
            if (value := page.evaluate(poll)) is not None:
                return value
        except Error as error:
            if "context was destroyed" not in error.message:
                raise
    pytest.fail(f"It did not come true in time: {condition}")


def wait_until_still(page):
    wait_until(
        page,
        "() => document.getAnimations().every((animation) => animation.playState !== 'running'"
        " || animation.effect.getTiming().iterations === Infinity)",
    )


def find_violations(page):
    """A report of what axe finds against WCAG 2.2 AA or its best practices; empty if nothing."""
    # Text that is still fading in would be measured at too low a contrast.
    wait_until_still(page)
    if not page.evaluate("'loadAxe' in window"):
        # It is sent once for all of this tab's pages, and the renderer compiles it once.
        devtools = page.context.new_cdp_session(page)
        devtools.send("Page.enable")
        script = {"source": DEFINE_AXE, "runImmediately": True}
        devtools.send("Page.addScriptToEvaluateOnNewDocument", script)
    results = AxeResults(page.evaluate(RUN_AXE, AXE_TAGS))
    return results.generate_report() if results.violations_count else ""


def assert_accessible(page):
    assert not (report := find_violations(page)), report
