package harness

import (
	"encoding/json"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// The statuses by which a hook blocks, and by which it fails and blocks nothing.
const (
	exitBlock  = 2
	exitFailed = 1
)

// Proceed returns the answer that lets the harness go on, with text for the agent if there is any and a way to give it.
func (p *Profile) Proceed(e Event, text string) wire.HookAnswer {
	switch {
	case e.Moment == settings.BeforeTool:
		return fill(p.Answers.Allow, e, "")
	case e.Moment == settings.OnStart && text != "" && p.Answers.Brief != "":
		return fill(p.Answers.Brief, e, text)
	case e.Moment == settings.AfterTool && text != "" && p.Answers.News != "":
		return fill(p.Answers.News, e, text)
	}
	return fill(p.Answers.Quiet, e, "")
}

// SendBack returns the answer that keeps the agent from stopping.
func (p *Profile) SendBack(e Event, why error) wire.HookAnswer {
	return block(p.Answers.SendBack, e, why)
}

// Refuse returns the answer to an event that was denied or could not be handled. It
// blocks a tool, and whatever could be one. It lets an agent stop, which else it never could.
func (p *Profile) Refuse(e Event, why error) wire.HookAnswer {
	switch e.Moment {
	case settings.AfterTool:
		return p.Proceed(e, explain(why))
	case settings.OnStart, settings.OnStop:
		return wire.HookAnswer{Stderr: explain(why), Exit: exitFailed}
	}
	return block(p.Answers.Deny, e, why)
}

func block(template string, e Event, why error) wire.HookAnswer {
	if template == "" {
		return wire.HookAnswer{Stderr: explain(why), Exit: exitBlock}
	}
	return fill(template, e, explain(why))
}

func explain(err error) string {
	var text strings.Builder
	fault.Print(&text, "lonca", err)
	return text.String()
}

func fill(template string, e Event, text string) wire.HookAnswer {
	if template == "" {
		return wire.HookAnswer{}
	}
	return wire.HookAnswer{
		Stdout: strings.NewReplacer("${event}", inString(e.Name), "${text}", inString(text)).Replace(template) + "\n",
	}
}

// inString escapes s for the inside of a string of JSON, JavaScript or TOML.
func inString(s string) string {
	quoted, _ := json.Marshal(s) // every string has an encoding
	return string(quoted[1 : len(quoted)-1])
}
