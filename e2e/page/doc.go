// Package page tests the page of `show -html` in a real browser.
package page
