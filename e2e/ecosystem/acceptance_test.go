package ecosystem

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/tfhost/tfhost/internal/testkit/testenv"
)

// shelf is the remote system of the provider under test: it holds the size of each box, by name.
type shelf struct{ boxes sync.Map }

func (s *shelf) provider() (tfprotov5.ProviderServer, error) {
	return schema.NewGRPCProviderServer(&schema.Provider{ResourcesMap: map[string]*schema.Resource{"shelf_box": {
		Schema: map[string]*schema.Schema{
			"name": {Type: schema.TypeString, Required: true, ForceNew: true},
			"size": {Type: schema.TypeInt, Required: true, ValidateFunc: validation.IntAtLeast(1)},
			"code": {Type: schema.TypeString, Computed: true, Sensitive: true},
		},
		CreateContext: s.put, UpdateContext: s.put, ReadContext: s.read, DeleteContext: s.remove,
		Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}}}), nil
}

func (s *shelf) put(ctx context.Context, box *schema.ResourceData, meta any) diag.Diagnostics {
	box.SetId(box.Get("name").(string))
	s.boxes.Store(box.Id(), box.Get("size"))
	return s.read(ctx, box, meta)
}

func (s *shelf) read(_ context.Context, box *schema.ResourceData, _ any) diag.Diagnostics {
	size, ok := s.boxes.Load(box.Id())
	if !ok {
		box.SetId("")
		return nil
	}
	for name, value := range map[string]any{"name": box.Id(), "size": size, "code": "code-" + box.Id()} {
		if err := box.Set(name, value); err != nil {
			return diag.FromErr(err)
		}
	}
	return nil
}

func (s *shelf) remove(_ context.Context, box *schema.ResourceData, _ any) diag.Diagnostics {
	s.boxes.Delete(box.Id())
	return nil
}

func (s *shelf) checkEmpty(*terraform.State) error {
	for name := range s.boxes.Range {
		return fmt.Errorf("the box %s is left", name)
	}
	return nil
}

func TestProviderAcceptance(t *testing.T) {
	t.Setenv("TF_ACC_TERRAFORM_PATH", testenv.Tfhost(t))
	t.Setenv("TF_ACC", "1")
	for name, value := range offlineEnv(t, t.TempDir()) {
		t.Setenv(name, value)
	}
	const box = "shelf_box.test"
	config := func(name string, size int) string {
		return fmt.Sprintf("resource \"shelf_box\" \"test\" {\n  name = %q\n  size = %d\n}\n", name, size)
	}
	expect := func(action plancheck.ResourceActionType, more ...plancheck.PlanCheck) resource.ConfigPlanChecks {
		return resource.ConfigPlanChecks{
			PreApply:             append(more, plancheck.ExpectResourceAction(box, action)),
			PostApplyPostRefresh: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan()},
		}
	}
	code, size := tfjsonpath.New("code"), tfjsonpath.New("size")
	var remote shelf
	resource.Test(t, resource.TestCase{
		ProtoV5ProviderFactories: map[string]func() (tfprotov5.ProviderServer, error){"shelf": remote.provider},
		CheckDestroy:             remote.checkEmpty,
		Steps: []resource.TestStep{
			{Config: config("a", 0), ExpectError: regexp.MustCompile(`expected size to be at least \(1\)`)},
			{
				Config:            config("a", 1),
				ConfigPlanChecks:  expect(plancheck.ResourceActionCreate, plancheck.ExpectUnknownValue(box, code)),
				ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectSensitiveValue(box, code)},
				Check:             resource.TestCheckResourceAttr(box, "code", "code-a"),
			},
			{
				Config:            config("a", 2),
				ConfigPlanChecks:  expect(plancheck.ResourceActionUpdate, plancheck.ExpectKnownValue(box, size, knownvalue.Int64Exact(2))),
				ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectKnownValue(box, size, knownvalue.Int64Exact(2))},
			},
			{ResourceName: box, ImportState: true, ImportStateVerify: true},
			{ResourceName: box, ImportState: true, ImportStateKind: resource.ImportBlockWithID},
			{
				PreConfig:    func() { remote.boxes.Store("a", 7) },
				RefreshState: true, ExpectNonEmptyPlan: true,
				Check: resource.TestCheckResourceAttr(box, "size", "7"),
			},
			{Config: config("b", 2), ConfigPlanChecks: expect(plancheck.ResourceActionDestroyBeforeCreate)},
			{Config: config("b", 2), Taint: []string{box}, ConfigPlanChecks: expect(plancheck.ResourceActionReplace)},
		},
	})
}
