package kube

import (
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestTheOIDCAuthProviderIsKnown(t *testing.T) {
	_, err := NewClient(&rest.Config{Host: "https://127.0.0.1", AuthProvider: &clientcmdapi.AuthProviderConfig{
		Name: "oidc", Config: map[string]string{"idp-issuer-url": "https://127.0.0.1", "client-id": "kubernetes"},
	}})
	if err != nil {
		t.Error(err)
	}
}
