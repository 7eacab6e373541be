// What no permit allows is denied. A forbid denies, unless it is marked
// @escalate("N"): then N distinct people must approve. One marked @report is
// only noted in the log. lonca policy schema prints what a rule can use.

@id("default")
permit (principal, action, resource);

@id("critical_path")
@escalate("1")
@reason("it is a critical path")
forbid (principal is Agent, action == Action::"change", resource)
when { context.critical };

@id("tainted")
@escalate("1")
@reason("the session has read text from outside")
forbid (principal is Agent, action == Action::"change", resource)
when { context.tainted };

@id("tainted_critical")
@reason("it is a critical path, and the session has read text from outside")
forbid (principal is Agent, action == Action::"change", resource)
when { context.tainted && context.critical };

@id("credential_file")
@reason("the file holds credentials")
forbid (principal, action == Action::"tool", resource)
when { context.credential && !context.write };

@id("tainted_critical_edit")
@reason("it is a critical path, and the session has read text from outside")
forbid (principal, action == Action::"tool", resource)
when { context.tainted && context.critical && context.kind == "edit" };
