// Package tfhost runs Terraform configurations, with the same providers and state that Terraform uses.
//
// [Open] gives a directory's [Workspace], whose methods do what the commands do:
//
//   - To prepare: Init, InstallModules, LockProviders, MirrorProviders, Format, Validate.
//   - To change objects: Plan, then Apply. SavePlan and LoadPlan carry a plan between runs.
//   - To look: Outputs, Inspect, ViewState, ListState, PullState, Graph, Modules, Providers, ComparePlan.
//   - To edit a state: Import, MoveState, RemoveFromState, ReplaceProvider, Taint, Untaint, PushState, RecoverState.
//   - To upgrade: Migrate, or its halves UpgradeConfig and UpgradeState; RoundTripStates, ConvertState, DiffStates.
//   - To keep several states for one configuration, which Terraform also calls workspaces:
//     Workspaces, NewWorkspace, SelectWorkspace, DeleteWorkspace.
//
// Paths are relative to the workspace's directory. Methods report through [hcl.Diagnostics], which may
// hold warnings beside a good result: ask HasErrors. Give struct literals field names, as later releases add fields.
//
// The package never prints, exits, takes a signal, or changes the process's directory or environment.
package tfhost
