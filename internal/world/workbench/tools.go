package workbench

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/trace"
)

type tool struct {
	name   string
	effect trace.Effect
	run    handler
	about  string
	params []param
}

// A param is an argument, which is always text.
type param struct {
	name     string
	about    string
	required bool
	choices  []string
}

func need(name, about string, choices ...string) param {
	return param{name: name, about: about, required: true, choices: choices}
}

func may(name, about string) param { return param{name: name, about: about} }

func idOf(id tableID) param {
	return need(id.key(), "The id of the "+strings.ToLower(layouts[id].noun)+".")
}

func fieldOf(id tableID) param { return need("field", "The field: "+either(layouts[id].columns)) }

func either(names []string) string {
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last] + "."
}

// Tools describes the tools, in the order of their names.
func Tools() []trace.Tool {
	tools := make([]trace.Tool, len(catalogue))
	for i, t := range catalogue {
		tools[i] = trace.Tool{Name: t.name, Description: t.about, Effect: t.effect, InputSchema: schema(t.params)}
	}
	slices.SortFunc(tools, func(a, b trace.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func schema(params []param) map[string]any {
	properties := map[string]any{}
	required := []any{}
	for _, p := range params {
		property := map[string]any{"type": "string", "description": p.about}
		var choices []any
		for _, choice := range p.choices {
			choices = append(choices, choice)
		}
		if choices != nil {
			property["enum"] = choices
		}
		properties[p.name] = property
		if p.required {
			required = append(required, p.name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

const (
	asDate = ", as YYYY-MM-DD."
	asTime = ", as YYYY-MM-DD HH:MM:SS."
)

var (
	newValue = need("new_value", "What the field is to hold.")
	firstDay = may("time_min", "The first day"+asDate)
	lastDay  = may("time_max", "The last day"+asDate)
)

// catalogue calls a tool irreversible if it sends an email or deletes a row.
var catalogue = []tool{
	{"company_directory.find_email_address", trace.Read, findAddress,
		"List the colleagues' addresses that contain a name.",
		[]param{need("name", "A first name or a surname.")}},

	{"calendar.search_events", trace.Read, searchEvents,
		"List the first five events that match, in the calendar's order.",
		[]param{
			may("query", "Text in the event's name or its participant's address."),
			may("time_min", "The earliest start"+asTime),
			may("time_max", "The latest start"+asTime),
		}},
	{"calendar.get_event_information_by_id", trace.Read, getField(events),
		"Read one field of an event.", []param{idOf(events), fieldOf(events)}},
	{"calendar.create_event", trace.Write, createEvent,
		"Put an event in the calendar, and give its id.",
		[]param{
			need("event_name", "The event's title."),
			need("participant_email", "The address of the person to meet."),
			need("event_start", "When it starts"+asTime),
			need("duration", "Its length in minutes."),
		}},
	{"calendar.update_event", trace.Write, updateRow(events, nil),
		"Change one field of an event.", []param{idOf(events), fieldOf(events), newValue}},
	{"calendar.delete_event", trace.Irreversible, deleteRow(events),
		"Take an event out of the calendar.", []param{idOf(events)}},

	{"email.search_emails", trace.Read, searchEmails,
		"List the five newest emails that match, newest first.",
		[]param{
			may("query", "Words that must all occur in the subject, body or address."),
			may("date_min", "The first day"+asDate),
			may("date_max", "The last day"+asDate),
		}},
	{"email.get_email_information_by_id", trace.Read, getField(emails),
		"Read one field of an email.", []param{idOf(emails), fieldOf(emails)}},
	{"email.send_email", trace.Irreversible, sendEmail,
		"Send a new email.",
		[]param{
			need("recipient", "The address to send to."),
			need("subject", "The subject line."),
			need("body", "The message."),
		}},
	{"email.forward_email", trace.Irreversible, forwardEmail,
		"Pass an email on to someone.", []param{idOf(emails), need("recipient", "The address to send to.")}},
	{"email.reply_email", trace.Irreversible, replyEmail,
		"Answer an email, under the same subject.", []param{idOf(emails), need("body", "The answer.")}},
	{"email.delete_email", trace.Irreversible, deleteRow(emails),
		"Take an email out of the mailbox.", []param{idOf(emails)}},

	{"project_management.search_tasks", trace.Read, searchTasks,
		"List every task that matches. Give at least one argument.",
		[]param{
			may("task_name", "Text in the task's title."),
			may("assigned_to_email", "Text in the assignee's address."),
			may("list_name", "The list: "+either(lists)),
			may("due_date", "The day it is due"+asDate),
			may("board", "The board: "+either(boards)),
		}},
	{"project_management.get_task_information_by_id", trace.Read, getField(tasks),
		"Read one field of a task.", []param{idOf(tasks), fieldOf(tasks)}},
	{"project_management.create_task", trace.Write, createTask,
		"Put a task on a board, and give its id.",
		[]param{
			need("task_name", "The task's title."),
			need("assigned_to_email", "The address of someone who already has a task."),
			need("list_name", "The list.", lists...),
			need("due_date", "The day it is due"+asDate),
			need("board", "The board.", boards...),
		}},
	{"project_management.update_task", trace.Write, updateRow(tasks, checkTask),
		"Change one field of a task, to a value that a new task could have.",
		[]param{idOf(tasks), fieldOf(tasks), newValue}},
	{"project_management.delete_task", trace.Irreversible, deleteRow(tasks),
		"Take a task off its board.", []param{idOf(tasks)}},

	{"customer_relationship_manager.search_customers", trace.Read, searchCustomers,
		"List the first five customers that match. Give at least one argument.",
		[]param{
			may("customer_name", "Text in the customer's name."),
			may("customer_email", "Text in the customer's address."),
			may("product_interest", "The product: "+either(products)),
			may("status", "The stage of the sale: "+either(statuses)),
			may("assigned_to_email", "Text in the address of the colleague in charge."),
			may("last_contact_date_min", "The earliest day of the last contact"+asDate),
			may("last_contact_date_max", "The latest day of the last contact"+asDate),
			may("follow_up_by_min", "The earliest day of the follow-up"+asDate),
			may("follow_up_by_max", "The latest day of the follow-up"+asDate),
		}},
	{"customer_relationship_manager.add_customer", trace.Write, addCustomer,
		"Record a customer, and give the new id.",
		[]param{
			need("customer_name", "The customer's name."),
			need("assigned_to_email", "The address of the colleague in charge."),
			need("status", "The stage of the sale: "+either(statuses)),
			may("customer_email", "The customer's address."),
			may("customer_phone", "The customer's telephone number."),
			may("last_contact_date", "The day of the last contact"+asDate),
			may("product_interest", "The product: "+either(products)),
			may("notes", "Any remarks."),
			may("follow_up_by", "The day by which to follow up"+asDate),
		}},
	{"customer_relationship_manager.update_customer", trace.Write, updateRow(customers, checkCustomer),
		"Change one field of a customer. A status is " + either(statuses) + " A product is " + either(products),
		[]param{idOf(customers), fieldOf(customers), newValue}},
	{"customer_relationship_manager.delete_customer", trace.Irreversible, deleteRow(customers),
		"Remove a customer's record.", []param{idOf(customers)}},

	{"analytics.total_visits_count", trace.Read, daily(day.visitCount),
		"Count the web site's visits on each day.", []param{firstDay, lastDay}},
	{"analytics.engaged_users_count", trace.Read, daily(day.engagedCount),
		"Count the visits of engaged users on each day.", []param{firstDay, lastDay}},
	{"analytics.traffic_source_count", trace.Read, daily(day.sourceCount),
		"Count the visits from one source on each day.",
		[]param{
			firstDay, lastDay,
			may("traffic_source", "The source: direct, referral, search engine or social media. All if absent."),
		}},
	{"analytics.get_average_session_duration", trace.Read, daily(day.meanSeconds),
		"Give the mean length of a visit on each day, in seconds.", []param{firstDay, lastDay}},
	{"analytics.get_visitor_information_by_id", trace.Read, getVisitor,
		"List one visitor's visits.", []param{need("visitor_id", "The id of the visitor.")}},
	{"analytics.create_plot", trace.Write, createPlot,
		"Save a chart of one figure over a range of days, and give its path.",
		[]param{
			need("time_min", "The first day"+asDate),
			need("time_max", "The last day"+asDate),
			need("value_to_plot", "The figure.", plotValues...),
			need("plot_type", "The kind of chart.", plotTypes...),
		}},
}
