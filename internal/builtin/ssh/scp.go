package ssh

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// WriteFile writes a file on the machine. One that exists keeps its mode.
func (c *Client) WriteFile(destination string, content []byte, mode fs.FileMode) error {
	dir, name := c.split(destination)
	return c.copyTo(dir, func(s sink) error { return s.file(name, mode, int64(len(content)), bytes.NewReader(content)) })
}

// Upload copies a file to the destination, or a directory into it. With contentsOnly, what is in the directory goes there.
func (c *Client) Upload(source, destination string, contentsOnly bool) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		dir, name := c.split(destination)
		return c.copyTo(dir, func(s sink) error { return s.entry(source, name, nil) })
	case contentsOnly:
		return c.copyTo(destination, func(s sink) error { return s.contents(source, []fs.FileInfo{info}) })
	default:
		return c.copyTo(destination, func(s sink) error { return s.entry(source, filepath.Base(source), nil) })
	}
}

func (c *Client) split(destination string) (dir, name string) {
	if c.windows {
		destination = strings.ReplaceAll(destination, `\`, "/")
	}
	// With the slash, scp fails on a missing directory. Without, it would write a file of that name.
	return strings.TrimSuffix(path.Dir(destination), "/") + "/", path.Base(destination)
}

// copyTo starts the machine's scp to receive into a directory.
func (c *Client) copyTo(dir string, send func(sink) error) error {
	session, err := c.ssh.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	if err := errors.Join(inErr, outErr, session.Start("scp -rt "+c.quote(dir))); err != nil {
		return fmt.Errorf("start scp on the machine: %w", err)
	}
	s := sink{in, bufio.NewReader(out)}
	err = s.acknowledged()
	if err == nil {
		err = send(s)
	}
	in.Close()
	ended := session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](ended); ok && exit.ExitStatus() == 127 {
		return errors.New("the machine has no scp, which uploads need")
	}
	if err == nil {
		err = ended
	}
	if err != nil {
		return fmt.Errorf("the upload failed: %w", err)
	}
	return nil
}

// sink is a receiving scp.
type sink struct {
	in  io.Writer
	out *bufio.Reader
}

func (s sink) acknowledged() error {
	status, err := s.out.ReadByte()
	if err != nil || status == 0 {
		return err
	}
	if status > 2 {
		return errors.New("the machine's shell prints text at login, which scp cannot work with")
	}
	message, _ := s.out.ReadString('\n')
	return errors.New(strings.TrimSpace(message))
}

func (s sink) say(format string, args ...any) error {
	if _, err := fmt.Fprintf(s.in, format, args...); err != nil {
		return err
	}
	return s.acknowledged()
}

// announce starts a file ('C') or a directory ('D').
func (s sink) announce(kind byte, name string, mode fs.FileMode, size int64) error {
	if strings.Contains(name, "\n") {
		return fmt.Errorf("scp cannot carry the name %q", name)
	}
	return s.say("%c%04o %d %s\n", kind, mode, size, name)
}

func (s sink) file(name string, mode fs.FileMode, size int64, content io.Reader) error {
	if err := s.announce('C', name, mode, size); err != nil {
		return err
	}
	if _, err := io.CopyN(s.in, content, size); err != nil {
		return err
	}
	return s.say("\x00")
}

// entry sends a file or a directory, following links. Within lists the directories that it lies in.
func (s sink) entry(source, name string, within []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return s.file(name, 0o644, info.Size(), file)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a directory", source)
	case slices.ContainsFunc(within, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }):
		return fmt.Errorf("%s links to a directory that it lies in", source)
	}
	if err := s.announce('D', name, 0o755, 0); err != nil {
		return err
	}
	if err := s.contents(source, append(within, info)); err != nil {
		return err
	}
	return s.say("E\n")
}

func (s sink) contents(dir string, within []fs.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.entry(filepath.Join(dir, entry.Name()), entry.Name(), within); err != nil {
			return err
		}
	}
	return nil
}
