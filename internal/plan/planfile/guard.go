package planfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// maxDepth is how deeply a stored value or type may nest.
const maxDepth = 2000

// guarded runs a decoder of MessagePack that trusts its input: one that allocates by the
// lengths that it reads, recurses without limit, and panics on values that cannot exist.
func guarded(data []byte, decode func() error) error {
	in := msgpack.GetDecoder()
	defer msgpack.PutDecoder(in)
	reader := bytes.NewReader(data)
	in.Reset(reader)
	if err := skip(in, maxDepth); err != nil {
		return err
	}
	if reader.Len() > 0 {
		return errors.New("a value is followed by stray bytes")
	}
	return recovering(decode)
}

func recovering(decode func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it holds an impossible value")
		}
	}()
	return decode()
}

// skip passes over one value, and so shows that it has all the items that it claims.
func skip(in *msgpack.Decoder, depth int) error {
	if depth == 0 {
		return fmt.Errorf("a value is nested more than %d deep", maxDepth)
	}
	code, err := in.PeekCode()
	items := 0
	switch {
	case err != nil:
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		items, err = in.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		items, err = in.DecodeMapLen()
		items *= 2
	default:
		err = in.Skip()
	}
	for ; items > 0 && err == nil; items-- {
		err = skip(in, depth-1)
	}
	return err
}
