package backend

import (
	"bytes"
	"compress/gzip"
	"io"

	"github.com/tfhost/tfhost/statefile"
)

// Gzip compresses a state.
func Gzip(data []byte) []byte {
	var packed bytes.Buffer
	// Nothing fails on the way to a buffer.
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

// Gunzip gives the state with which packed begins, and the number of bytes that follow that.
func Gunzip(packed []byte) (data []byte, rest int, err error) {
	source := bytes.NewReader(packed)
	reader, err := gzip.NewReader(source)
	if err != nil {
		return nil, 0, err
	}
	reader.Multistream(false)
	data, err = io.ReadAll(io.LimitReader(reader, statefile.MaxSize+1))
	if err == nil && len(data) > statefile.MaxSize {
		err = statefile.ErrTooLarge
	}
	return data, source.Len(), err
}
