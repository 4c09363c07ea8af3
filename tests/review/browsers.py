"""Stock Chromium and Firefox, headless, and the editor's page as a user's hands and eyes meet it."""

import json
import shutil
import time

from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.select import Select

PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
PATIENCE = 90  # seconds; the first refit on a machine compiles its inner loops
_KEYS = {"Ctrl": Keys.CONTROL, "Shift": Keys.SHIFT, "Enter": Keys.ENTER, "Esc": Keys.ESCAPE, "Space": Keys.SPACE}
_KEYS |= {"→": Keys.RIGHT, "←": Keys.LEFT, "↓": Keys.DOWN, "F2": Keys.F2, "Tab": Keys.TAB, "End": Keys.END}

_WATCH = """
window.faults = [];
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("unhandledrejection", ({ reason }) => reason.status === undefined && faults.push(String(reason)));
addEventListener("securitypolicyviolation", ({ blockedURI }) => faults.push(blockedURI));
const send = fetch;
window.fetch = async (path, options) => {
  if (window.held && path.startsWith(`api/${held.path}`)) await held.promise;
  return send(path, options);
};
"""


def start_browser(name):
    """Naming the driver keeps Selenium from looking for one on the network."""
    browser, driver = map(shutil.which, PROGRAMS[name])
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = browser, True
    options.add_argument("--headless")
    if name == "firefox":
        started = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    else:
        for argument in ("--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):  # as a container needs
            options.add_argument(argument)
        started = webdriver.Chrome(options, webdriver.ChromeService(driver))
    patience = started.command_executor.client_config
    patience.websocket_interval, patience.websocket_timeout = 0.003, PATIENCE
    return started


def resize(browser, width, height):
    """Give the page, not the window, this size."""
    across, down = browser.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    browser.set_window_size(width + across, height + down)


def until(look, wanted=bool):
    """What `look` gives, as soon as that is `wanted`."""
    end = time.monotonic() + PATIENCE
    while not wanted(seen := look()):
        assert time.monotonic() < end, f"it stayed {seen!r}"
        time.sleep(0.02)
    return seen


class Tab:
    def __init__(self, browser, address):
        self.browser, self._window = browser, browser.current_window_handle
        browser.get(address)
        self._settle()

    def reload(self):
        self.browser.refresh()
        self._settle()

    def _settle(self):
        self._evaluate(f"{{ {_WATCH} }}")
        self.sees("#frame-time", "of ")

    def run(self, expression, *arguments, module="session"):
        """An expression's value in the page, where `page` is one of its modules and `given` holds the arguments."""
        value = f"async (page, given = {json.dumps(arguments)}) => JSON.stringify((await ({expression})) ?? null)"
        return json.loads(self._evaluate(f"import(`${{location.href}}page/{module}.js`).then({value})"))

    def _evaluate(self, script):
        """By WebDriver BiDi, since Firefox gives `execute_script` copies of the page's modules."""
        outcome = self.browser.script.evaluate(script, {"context": self._window}, await_promise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return outcome["result"].get("value")

    def hold_back(self, path):
        """Requests for this address wait, as on a slow machine, until `let_go`."""
        self.run("window.held = { path: given[0], ...Promise.withResolvers() }", path)

    def let_go(self):
        self.run("held.resolve()")

    @property
    def frame(self):
        return self.run("page.session.shown.frame")

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def sees(self, selector, text):
        until(lambda: self.text(selector), lambda seen: text in seen)

    def is_at(self, frame):
        until(lambda: self.frame, lambda shown: shown == frame)

    def saved(self, last_edit):
        until(lambda: self.run("page.session.overview.undo ?? 'nothing'"), lambda label: last_edit in label)
        until(lambda: self.run("page.commandLine.length", module="turns") == 0)
        until(lambda: self.text("#save-state"), lambda state: state == "Saved")

    def press(self, *chords):
        actions = ActionBuilder(self.browser)
        for chord in chords:
            keys = [_KEYS.get(name, name) for name in chord.split("+")]
            for key in keys:
                actions.key_action.key_down(key)
            for key in reversed(keys):
                actions.key_action.key_up(key)
        actions.perform()

    def find(self, selector):
        return until(lambda: self.browser.find_elements("css selector", selector))[0]

    def fill(self, selector, text):
        self.browser.execute_script("arguments[0].value = arguments[1]", self.find(selector), text)

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def click(self, command, times=1):
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to(self.find(f"[data-command={command}]"))
        for _ in range(times):
            actions.pointer_action.click()
        actions.perform()

    def answer(self, button):
        until(lambda: self.browser.find_elements("xpath", f"//dialog[@open]//button[.='{button}']"))[0].click()

    def type_frame(self, frame):
        self.find("#frame-number").click()
        self.press("Ctrl+a", *str(frame + 1))

    def go_to(self, frame):
        self.type_frame(frame)
        self.press("Enter")
        self.is_at(frame)

    def on_screen(self, point):
        corner = "document.getElementById('picture').getBoundingClientRect()"
        expression = f"page.toScreen(given[0]).map((at, axis) => Math.round(at + {corner}[axis ? 'top' : 'left']))"
        return self.run(expression, [float(value) for value in point], module="viewport")

    def grab(self, point):
        """Press on a place in the picture."""
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(*self.on_screen(point)).pointer_down()
        actions.perform()

    def drop(self, point):
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(*self.on_screen(point)).pointer_up()
        actions.perform()

    def drag(self, start, end):
        self.grab(start)
        self.drop(end)

    def wheel(self, point, amount):
        actions = ActionBuilder(self.browser, duration=0)
        actions.wheel_action.scroll(*self.on_screen(point), delta_y=amount)
        actions.perform()
