"""The page of --format=html in Firefox."""

import unittest

import browser
import languages
import layout
import moments
import navigation
import views


class Page(views.Cases, moments.Cases, languages.Cases, navigation.Cases, layout.Cases):
    BROWSER = browser.Firefox


if __name__ == "__main__":
    unittest.main()
