package settings

import "regexp"

var (
	secretWord = regexp.MustCompile(`(?i)secret|passw|token|credential|(access|account|api|private)[._-]?key`)
	login      = regexp.MustCompile(`://[^/\s@]*:[^/\s@]*@`)
)

// LooksSecret reports whether a setting, an option or a statement may hold a
// credential, and so must not be saved.
func LooksSecret(text string) bool { return secretWord.MatchString(text) || HasLogin(text) }

// HasLogin reports whether a text has a URL with a password.
func HasLogin(text string) bool { return login.MatchString(text) }
