// Package roundtrip proves, through the public packages alone, that converting a state loses nothing:
// golden files for every format, properties over generated states, and estates that real old releases wrote.
package roundtrip
