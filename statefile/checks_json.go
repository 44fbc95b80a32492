package statefile

func (d *decoder) checkResult() CheckResult {
	var result CheckResult
	for field := range d.Fields() {
		switch field {
		case "object_kind":
			result.Kind = CheckKind(d.Text())
		case "config_addr":
			result.Address = d.Text()
		case "status":
			result.Status = CheckStatus(d.Text())
		case "objects":
			for range d.Elements() {
				result.Objects = append(result.Objects, d.checkObject())
			}
		default:
			d.unknown(field)
		}
	}
	return result
}

func (d *decoder) checkObject() CheckObject {
	var object CheckObject
	for field := range d.Fields() {
		switch field {
		case "object_addr":
			object.Address = d.Text()
		case "status":
			object.Status = CheckStatus(d.Text())
		case "failure_messages":
			object.Failures = d.Texts()
		default:
			d.unknown(field)
		}
	}
	return object
}

func (e *encoder) checkResult(result CheckResult) {
	e.Open('{')
	e.Key("object_kind").Text(string(result.Kind))
	e.Key("config_addr").Text(result.Address)
	e.Key("status").Text(string(result.Status))
	listOrNull(e.Key("objects"), result.Objects, e.checkObject)
	e.Close('}')
}

func (e *encoder) checkObject(object CheckObject) {
	e.Open('{')
	e.Key("object_addr").Text(object.Address)
	e.Key("status").Text(string(object.Status))
	if len(object.Failures) > 0 {
		e.Key("failure_messages").Texts(object.Failures)
	}
	e.Close('}')
}
