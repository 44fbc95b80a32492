package kubernetes

// LoadConfig lets a test give a pod's login from a directory of its own.
var LoadConfig = loadConfig
