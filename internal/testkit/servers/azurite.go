package servers

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// The storage account that Azurite and the stand-ins have. Its container is Bucket.
const (
	StorageAccount = "tfhosttest"
	StorageKey     = "dGVzdC1zdG9yYWdlLWtleQ=="
)

// Azurite is Microsoft's emulator of Blob Storage, over HTTP. It checks signatures.
type Azurite struct{ *process }

// StartAzurite starts the server of the package "azurite".
func StartAzurite(ctx context.Context, pkg string) (*Azurite, error) {
	port := freePort(ctx)
	base, err := newProcess(port)
	if err != nil {
		return nil, err
	}
	a := &Azurite{base}
	cmd := command(filepath.Join(pkg, "bin", "node"), filepath.Join(pkg, "node_modules", "azurite", "dist", "src", "blob", "main.js"),
		"--blobHost", "127.0.0.1", "--blobPort", fmt.Sprint(port), "--blobKeepAliveTimeout", "600",
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	cmd.Env = []string{"HOME=" + base.dir, "AZURITE_ACCOUNTS=" + StorageAccount + ":" + StorageKey}
	err = a.start(ctx, cmd, func(ctx context.Context) error {
		client, err := Container(a.Address)
		if err == nil {
			_, err = client.Create(ctx, nil)
		}
		return err
	})
	if err != nil {
		a.Stop()
		return nil, err
	}
	return a, nil
}

// Container gives a client of the container at an address of Azurite's or of a BlobHandler's.
func Container(address string) (*container.Client, error) {
	key, err := container.NewSharedKeyCredential(StorageAccount, StorageKey)
	if err != nil {
		return nil, err
	}
	options := policy.ClientOptions{
		Transport: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, Retry: policy.RetryOptions{MaxRetries: -1},
	}
	return container.NewClientWithSharedKeyCredential("http://"+address+"/"+StorageAccount+"/"+Bucket, key,
		&container.ClientOptions{ClientOptions: options})
}
