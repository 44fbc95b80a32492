package planfile

import "bytes"

// An encrypted plan is a file of format 3 with a JSON object in place of its MessagePack document, which is always
// an array. The object is the envelope of an encrypted state, and holds a whole file of any format.
const encryptedHeader = magic + "3\n"

// Wrap gives the file for the envelope of a plan.
func Wrap(envelope []byte) []byte { return seal(append([]byte(encryptedHeader), envelope...)) }

// Unwrap gives the envelope of an encrypted plan, and any other file as it is.
func Unwrap(data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte(`{"meta":`)):
		return nil, ErrForeign
	case !IsPlan(data):
		return nil, ErrNotPlan
	case !bytes.HasPrefix(data, []byte(encryptedHeader+"{")):
		return data, nil
	}
	_, envelope, err := unseal(data)
	return envelope, err
}
