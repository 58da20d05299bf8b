"""The page of --format=html in Chromium."""

import unittest

import browser
import languages
import layout
import moments
import navigation
import views


class Page(views.Cases, moments.Cases, languages.Cases, navigation.Cases, layout.Cases):
    BROWSER = browser.Chromium

    def test_theme_follows_the_system_and_the_key(self):
        def is_dark():
            return int(self.browser.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")) < 99
        self.addCleanup(self.browser.evaluate, "localStorage.clear()")
        for scheme in ["dark", "light"]:
            self.browser.call("Emulation.setEmulatedMedia",
                              features=[{"name": "prefers-color-scheme", "value": scheme}])
            self.browser.open(self.page)
            self.assertEqual(is_dark(), scheme == "dark")
        self.browser.press("t")
        self.assertTrue(is_dark())


if __name__ == "__main__":
    unittest.main()
