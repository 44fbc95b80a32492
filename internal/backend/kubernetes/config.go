package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // For a kubeconfig's auth-provider of that name.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tfhost/tfhost/internal/backend"
)

// serviceAccountDir is where a pod finds its token and its cluster's authority.
const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// loadConfig starts from the pod's own login or from the kubeconfig files that are named, and lays the arguments over that.
// As in Terraform, neither KUBECONFIG nor ~/.kube/config counts, so a state never goes to whichever cluster is current.
func loadConfig(v backend.Values, accountDir string) (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{}
	overrides := &clientcmd.ConfigOverrides{ClusterInfo: kubeconfig.Cluster{
		Server: v.Text("host", "KUBE_HOST"), ProxyURL: v.Text("proxy_url", "KUBE_PROXY_URL"),
		CertificateAuthorityData: []byte(v.Text("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA")),
		InsecureSkipTLSVerify:    v.Flag("insecure", "KUBE_INSECURE"),
	}}
	files := configFiles(v)
	unnamed := len(files) == 0 && overrides.ClusterInfo.Server == ""
	base := kubeconfig.NewConfig()
	var err error
	switch {
	case v.Flag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG") || unnamed && v.Getenv("KUBERNETES_SERVICE_HOST") != "":
		base, err = podConfig(v, accountDir)
	case unnamed:
		err = errors.New("no cluster is named: set config_path, host or in_cluster_config, or KUBE_CONFIG_PATH")
	case len(files) > 0:
		rules.Precedence = files
		if len(files) == 1 {
			rules.ExplicitPath = files[0]
		}
		overrides.CurrentContext = v.Text("config_context", "KUBE_CTX")
		overrides.Context.AuthInfo = v.Text("config_context_auth_info", "KUBE_CTX_AUTH_INFO")
		overrides.Context.Cluster = v.Text("config_context_cluster", "KUBE_CTX_CLUSTER")
		base, err = rules.Load()
	}
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*base, "", overrides, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no cluster is chosen in %s: set config_context", strings.Join(files, ", "))
	} else if err != nil {
		return nil, err
	}
	return config, setLogin(v, config)
}

func configFiles(v backend.Values) []string {
	files := v.Texts("config_paths")
	if file := v.Text("config_path", "KUBE_CONFIG_PATH"); file != "" {
		files = []string{file}
	} else if len(files) == 0 {
		files = filepath.SplitList(v.Getenv("KUBE_CONFIG_PATHS"))
	}
	for i, file := range files {
		if below, inHome := strings.CutPrefix(filepath.ToSlash(file), "~/"); inHome {
			file = filepath.Join(v.Env.Home(), below)
		}
		files[i] = v.Path(file)
	}
	return files
}

// podConfig does the work of rest.InClusterConfig, which would read the process's environment.
func podConfig(v backend.Values, accountDir string) (*kubeconfig.Config, error) {
	host, port := v.Getenv("KUBERNETES_SERVICE_HOST"), v.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return nil, errors.New("in_cluster_config works only in a pod, where KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are set")
	}
	const name = "pod"
	config := kubeconfig.NewConfig()
	config.Clusters[name] = &kubeconfig.Cluster{
		Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: filepath.Join(accountDir, "ca.crt"),
	}
	config.AuthInfos[name] = &kubeconfig.AuthInfo{TokenFile: filepath.Join(accountDir, "token")}
	config.Contexts[name], config.CurrentContext = &kubeconfig.Context{Cluster: name, AuthInfo: name}, name
	return config, nil
}

// setLogin lets a login in the arguments take the place of the kubeconfig's.
func setLogin(v backend.Values, config *rest.Config) error {
	token, user := v.Text("token", "KUBE_TOKEN"), v.Text("username", "KUBE_USER")
	if token != "" || user != "" || v.Has("exec") {
		config.BearerToken, config.BearerTokenFile, config.Username, config.AuthProvider, config.ExecProvider = token, "", user, nil, nil
	}
	config.Password = cmp.Or(v.Text("password", "KUBE_PASSWORD"), config.Password)
	if certificate := v.Text("client_certificate", "KUBE_CLIENT_CERT_DATA"); certificate != "" {
		config.CertData, config.CertFile = []byte(certificate), ""
	}
	if key := v.Text("client_key", "KUBE_CLIENT_KEY_DATA"); key != "" {
		config.KeyData, config.KeyFile = []byte(key), ""
	}
	if v.Has("exec") {
		var err error
		config.ExecProvider, err = execBlock(v.Nested("exec"))
		if err != nil {
			return err
		}
	}
	if exec := config.ExecProvider; exec != nil {
		// The command gets the run's environment, which in a library need not be the process's.
		var inherited []kubeconfig.ExecEnvVar
		for _, entry := range v.Env {
			name, value, _ := strings.Cut(entry, "=")
			inherited = append(inherited, kubeconfig.ExecEnvVar{Name: name, Value: value})
		}
		exec.Env = append(inherited, exec.Env...)
	}
	return nil
}

func execBlock(block backend.Values) (*kubeconfig.ExecConfig, error) {
	exec := &kubeconfig.ExecConfig{
		APIVersion: block.Text("api_version"), Command: block.Text("command"), Args: block.Texts("args"),
		InteractiveMode: kubeconfig.IfAvailableExecInteractiveMode,
	}
	if exec.APIVersion == "" || exec.Command == "" {
		return nil, errors.New("the exec block needs api_version and command")
	}
	if filepath.Base(exec.Command) != exec.Command {
		exec.Command = block.Path(exec.Command)
	}
	variables := block.TextMap("env")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		exec.Env = append(exec.Env, kubeconfig.ExecEnvVar{Name: name, Value: variables[name]})
	}
	return exec, nil
}
