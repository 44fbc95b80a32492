package testprovider

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/tfproto"
)

func localFileSchema() *tfproto.Schema {
	return withChecksums(attributes{
		"content": optional(cty.String), "content_base64": optional(cty.String), "sensitive_content": sensitive(),
		"source": optional(cty.String), "file_permission": defaulted(), "directory_permission": defaulted(),
	})
}

func localFileDataSchema() *tfproto.Schema {
	return withChecksums(attributes{"content": computed(), "content_base64": computed()})
}

func withChecksums(members attributes) *tfproto.Schema {
	members["filename"] = required(cty.String)
	for name := range checksums(nil) {
		members[name] = computed()
	}
	return newSchema(members, nil)
}

func checksums(content []byte) map[string]string {
	sum256, sum512 := sha256.Sum256(content), sha512.Sum512(content)
	return map[string]string{
		"id":                   fmt.Sprintf("%x", sha1.Sum(content)),
		"content_md5":          fmt.Sprintf("%x", md5.Sum(content)),
		"content_sha1":         fmt.Sprintf("%x", sha1.Sum(content)),
		"content_sha256":       fmt.Sprintf("%x", sum256),
		"content_sha512":       fmt.Sprintf("%x", sum512),
		"content_base64sha256": base64.StdEncoding.EncodeToString(sum256[:]),
		"content_base64sha512": base64.StdEncoding.EncodeToString(sum512[:]),
	}
}

func describeFile(object cty.Value, content []byte) cty.Value {
	for name, sum := range checksums(content) {
		object = with(object, name, cty.StringVal(sum))
	}
	return object
}

func readLocalFile(config cty.Value) (cty.Value, error) {
	content, err := os.ReadFile(text(config, "filename"))
	if err != nil {
		return cty.NullVal(config.Type()), err
	}
	object := with(config, "content", cty.StringVal(string(content)))
	return describeFile(with(object, "content_base64", cty.StringVal(base64.StdEncoding.EncodeToString(content))), content), nil
}

type localFiles struct{}

func (localFiles) defaults() map[string]cty.Value {
	return map[string]cty.Value{"file_permission": cty.StringVal("0777"), "directory_permission": cty.StringVal("0777")}
}

func (localFiles) create(planned cty.Value) (cty.Value, error) {
	path := text(planned, "filename")
	content, err := fileContent(planned)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), permission(planned, "directory_permission"))
	}
	if err == nil {
		err = os.WriteFile(path, content, permission(planned, "file_permission"))
	}
	if err != nil {
		return cty.NullVal(planned.Type()), err
	}
	return describeFile(planned, content), nil
}

func fileContent(object cty.Value) ([]byte, error) {
	if source := text(object, "source"); source != "" {
		return os.ReadFile(source)
	}
	if encoded := text(object, "content_base64"); encoded != "" {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return []byte(text(object, "content") + text(object, "sensitive_content")), nil
}

func permission(object cty.Value, name string) fs.FileMode {
	return fs.FileMode(must(strconv.ParseUint(text(object, name), 8, 32)))
}

// exists is false for a file that has been edited, as well as for one that has gone.
func (localFiles) exists(object cty.Value) (bool, error) {
	content, err := os.ReadFile(text(object, "filename"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return checksums(content)["id"] == text(object, "id"), err
}

func (localFiles) remove(object cty.Value) {
	_ = os.Remove(text(object, "filename")) // The real provider reports no failure to remove, either.
}
