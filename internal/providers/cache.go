package providers

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/tfhost/tfhost/tfproto"
)

// cacheHeader starts a file of the schema cache. The package's hash, a line break and the
// CRC-32 of the schema follow, and then the schema.
const cacheHeader = "tfhost schema 1\n"

// schemaCache is a directory of schemas by package hash. The empty one keeps nothing.
// Whatever goes wrong with it costs only the time to ask the provider.
type schemaCache string

// loadSchema gives nil if neither cache has the schema.
func (p *Pool) loadSchema(hash string) *tfproto.ProviderSchema {
	if schema := schemaCache(p.options.SharedCacheDir).load(hash); schema != nil {
		return schema
	}
	return schemaCache(p.options.CacheDir).load(hash)
}

// storeSchema falls back on the user's cache, since the shared one may be read-only or another user's.
func (p *Pool) storeSchema(hash string, schema *tfproto.ProviderSchema) {
	if !schemaCache(p.options.SharedCacheDir).store(hash, schema) {
		schemaCache(p.options.CacheDir).store(hash, schema)
	}
}

func (c schemaCache) path(hash string) string {
	name := sha256.Sum256([]byte(cacheHeader + hash))
	return filepath.Join(string(c), hex.EncodeToString(name[:16]))
}

// load gives nil if there is no sound entry.
func (c schemaCache) load(hash string) *tfproto.ProviderSchema {
	if c == "" || hash == "" {
		return nil
	}
	data, err := os.ReadFile(c.path(hash))
	data, ok := bytes.CutPrefix(data, []byte(cacheHeader+hash+"\n"))
	if err != nil || !ok || len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil
	}
	schema := new(tfproto.ProviderSchema)
	if schema.UnmarshalBinary(data[crc32.Size:]) != nil {
		return nil
	}
	return schema
}

// store renames the entry into place, so that a parallel run reads all of it or none.
func (c schemaCache) store(hash string, schema *tfproto.ProviderSchema) (stored bool) {
	if c == "" || hash == "" {
		return false
	}
	data, err := schema.MarshalBinary()
	if err != nil || os.MkdirAll(string(c), 0o700) != nil {
		return false
	}
	file, err := os.CreateTemp(string(c), "new-")
	if err != nil {
		return false
	}
	_, headerErr := file.Write(binary.BigEndian.AppendUint32([]byte(cacheHeader+hash+"\n"), crc32.ChecksumIEEE(data)))
	_, err = file.Write(data)
	if errors.Join(headerErr, err, file.Close()) != nil || os.Rename(file.Name(), c.path(hash)) != nil {
		os.Remove(file.Name())
		return false
	}
	return true
}
