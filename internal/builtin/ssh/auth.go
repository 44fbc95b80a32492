package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// Host is one machine and how to log in to it. Keys and certificates are text, as in their files.
type Host struct {
	Address, User           string
	Password                string
	PrivateKey, Certificate string
	// HostKey is the machine's public key, or that of the authority that signed it. If it is empty any key is accepted.
	HostKey string
}

func (h Host) config(agentKeys func() []ssh.Signer) (*ssh.ClientConfig, error) {
	own, err := h.signers()
	if err != nil {
		return nil, err
	}
	// A client tries each kind of method once, so all the keys go in one.
	config := &ssh.ClientConfig{User: h.User, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	keys := ssh.PublicKeysCallback(func() ([]ssh.Signer, error) { return slices.Concat(own, agentKeys()), nil })
	if h.Password != "" {
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{h.Password}, len(questions)), nil
		}
		config.Auth = []ssh.AuthMethod{ssh.Password(h.Password), ssh.KeyboardInteractive(answer)}
	}
	// What the configuration gives comes first: an agent's keys can use up the attempts that a server allows.
	if len(own) > 0 {
		config.Auth = slices.Insert(config.Auth, 0, keys)
	} else {
		config.Auth = append(config.Auth, keys)
	}
	if h.HostKey != "" {
		trusted, _, _, _, err := ssh.ParseAuthorizedKey([]byte(h.HostKey))
		if err != nil {
			return nil, errors.New(`the host key is not a public key such as "ssh-ed25519 AAAA..."`)
		}
		trustOnly(config, trusted)
	}
	return config, nil
}

func (h Host) signers() ([]ssh.Signer, error) {
	if h.PrivateKey == "" {
		return nil, nil
	}
	signer, err := ssh.ParsePrivateKey([]byte(h.PrivateKey))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, errors.New("the private key has a passphrase; load it into the SSH agent instead")
	} else if err != nil {
		return nil, fmt.Errorf("the private key cannot be read (give its text, not its path): %w", err)
	}
	if h.Certificate != "" {
		key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(h.Certificate))
		certificate, ok := key.(*ssh.Certificate)
		if !ok {
			return nil, errors.New("the certificate is not an OpenSSH certificate")
		}
		signer, err = ssh.NewCertSigner(certificate, signer)
		if err != nil {
			return nil, fmt.Errorf("the certificate does not go with the private key: %w", err)
		}
	}
	return []ssh.Signer{signer}, nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// trustOnly accepts the trusted key, or a certificate that it has signed. Nothing says which of the two to ask
// a server with several keys for, so after a mismatch the next attempt prefers the other.
func trustOnly(config *ssh.ClientConfig, trusted ssh.PublicKey) {
	preferred := []string{trusted.Type()}
	if trusted.Type() == ssh.KeyAlgoRSA {
		preferred = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	other := slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, func(name string) bool { return !strings.Contains(name, "-cert-") })
	config.HostKeyAlgorithms = slices.Concat(preferred, other)
	config.HostKeyCallback = func(address string, peer net.Addr, key ssh.PublicKey) error {
		certificate, signed := key.(*ssh.Certificate)
		switch {
		case sameKey(key, trusted), signed && sameKey(certificate.Key, trusted):
			return nil
		case signed && sameKey(certificate.SignatureKey, trusted):
			checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
			return checker.CheckHostKey(address, peer, key)
		}
		preferred, other = other, preferred
		config.HostKeyAlgorithms = slices.Concat(preferred, other)
		return fmt.Errorf("its host key, %s, is not the one that the connection gives", ssh.FingerprintSHA256(key))
	}
}

// Agent is the user's SSH agent. It is not used if Socket is empty.
type Agent struct {
	Socket string
	// Optional lets the connection go on without an agent that does not answer.
	Optional bool
	// Identity is the comment or file of the key to try first, and IdentityKey that file's public key, if it has one.
	Identity    string
	IdentityKey []byte
}

// open gives nil if there is no agent to use.
func (a Agent) open(ctx context.Context) (keys agent.Agent, closeAgent func(), err error) {
	if a.Socket == "" {
		return nil, func() {}, nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", a.Socket)
	switch {
	case err == nil:
		return agent.NewClient(conn), func() { conn.Close() }, nil
	case a.Optional:
		return nil, func() {}, nil
	}
	return nil, nil, fmt.Errorf("the SSH agent does not answer: %w", err)
}

// signers gives none if the agent fails, so that the other ways to log in are still tried.
func (a Agent) signers(keys agent.Agent) []ssh.Signer {
	if keys == nil {
		return nil
	}
	signers, _ := keys.Signers()
	if a.Identity == "" {
		return signers
	}
	wanted, _, _, _, _ := ssh.ParseAuthorizedKey(a.IdentityKey)
	first := slices.IndexFunc(signers, func(signer ssh.Signer) bool {
		key, listed := signer.PublicKey().(*agent.Key)
		return wanted != nil && sameKey(signer.PublicKey(), wanted) || listed && filepath.Base(key.Comment) == filepath.Base(a.Identity)
	})
	if first > 0 {
		signers[0], signers[first] = signers[first], signers[0]
	}
	return signers
}
