package workbench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

func open(t *testing.T) *DB {
	t.Helper()
	db, err := Open("testdata")
	require.NoError(t, err)
	return db
}

// call makes a call that is written as `TOOL ARGS`, with no domain before the tool.
func call(t *testing.T, w world.World, line string) (any, error) {
	t.Helper()
	name, text, _ := strings.Cut(line, " ")
	for _, tool := range catalogue {
		if strings.HasSuffix(tool.name, "."+name) {
			name = tool.name
		}
	}
	given, err := jsonval.Decode([]byte(text))
	require.NoError(t, err)
	return w.Call(t.Context(), name, given.(map[string]any))
}

func state(t *testing.T, w world.World) string {
	t.Helper()
	v, err := w.State(t.Context())
	require.NoError(t, err)
	return jsonval.Text(v)
}

func stateAfter(t *testing.T, db *DB, lines ...string) string {
	t.Helper()
	w := db.New()
	for _, line := range lines {
		_, err := call(t, w, line)
		require.NoError(t, err, line)
	}
	return state(t, w)
}

const (
	newEvent = `create_event {"event_name":"Tea","participant_email":"Ada@pots.test",` +
		`"event_start":"2023-12-05 10:00:00","duration":30}`
	newTask = `create_task {"task_name":"Fire it","assigned_to_email":"ADA@pots.test",` +
		`"list_name":"Backlog","due_date":"2023-12-09","board":"Design"}`
	newPlot = `create_plot {"time_min":"a","time_max":"b","value_to_plot":"total_visits","plot_type":"bar"}`
)

func TestEveryTool(t *testing.T) {
	// The calls share one world. For a list of rows, want gives their ids.
	steps := []struct{ line, want string }{
		{`find_email_address {"name":"ADA"}`, `["ada@pots.test"]`},
		{`find_email_address {"name":"cy"}`, `[]`},
		{`search_events {"query":"KILN"}`, `00000002 00000003`},
		{`search_events {"query":"^bo","time_min":"2023-12-01 14:00:00","time_max":"2023-12-04"}`, `00000001`},
		{`search_events {"query":"tea","time_min":null}`, `"No events found."`},
		{newEvent, `"00000004"`},
		{`get_event_information_by_id {"event_id":"00000004","field":"participant_email"}`,
			`{"participant_email":"ada@pots.test"}`},
		{`update_event {"event_id":"00000001","field":"room","new_value":"Shed"}`, `"Event updated successfully."`},
		{`get_event_information_by_id {"event_id":"00000002","field":"room"}`, `{"room":null}`},
		{`delete_event {"event_id":"00000002"}`, `"Event deleted successfully."`},
		{newEvent, `"00000005"`},
		{newEvent, `"00000006"`},
		{newEvent, `"00000007"`},
		{`search_events {}`, `00000001 00000003 00000004 00000005 00000006`},

		{`search_emails {"query":"CLAY pots"}`, `00000002 00000001`},
		{`search_emails {"date_max":"2023-11-27"}`, `00000001`},
		{`search_emails {"query":"clay sand"}`, `"No emails found."`},
		{`send_email {"recipient":"cy@x.test","subject":"Hi","body":"a\\nb"}`, `"Email sent successfully."`},
		{`get_email_information_by_id {"email_id":"3","field":"body"}`, `{"body":"a\nb"}`},
		{`forward_email {"email_id":"00000001","recipient":"bo@pots.test"}`, `"Email forwarded successfully."`},
		{`get_email_information_by_id {"email_id":"4","field":"subject"}`, `{"subject":"FW: Clay"}`},
		{`reply_email {"email_id":"00000002","body":"Yes"}`, `"Email replied successfully."`},
		{`delete_email {"email_id":"00000002"}`, `"Email deleted successfully."`},
		{`search_emails {"query":"bo@ more","date_min":"2023-11-30"}`, `5`},

		{newTask, `"00000002"`},
		{`update_task {"task_id":"00000001","field":"list_name","new_value":"Completed"}`,
			`"Task updated successfully."`},
		{`search_tasks {"assigned_to_email":"ada","list_name":"backlog"}`, `00000002`},
		{`get_task_information_by_id {"task_id":"00000001","field":"list_name"}`, `{"list_name":"Completed"}`},
		{`delete_task {"task_id":"00000001"}`, `"Task deleted successfully."`},
		{`search_tasks {"task_name":"jug"}`, `[]`},

		{`search_customers {"last_contact_date_min":"2023-11-20"}`, `00000002`},
		{`search_customers {"follow_up_by_max":"2023-12-05"}`, `00000001`},
		{`search_customers {"customer_email":".*"}`, `00000001`},
		{`add_customer {"customer_name":"Eve","assigned_to_email":"BO@pots.test","status":"new"}`, `"00000003"`},
		{`update_customer {"customer_id":"00000003","field":"status","new_value":"Lost"}`,
			`"Customer updated successfully."`},
		{`delete_customer {"customer_id":"00000002"}`, `"Customer deleted successfully."`},
		{`search_customers {"assigned_to_email":"bo@","status":"lost|won"}`, `00000003`},

		{`total_visits_count {}`, `{"2023-11-01":2,"2023-11-03":1}`},
		{`engaged_users_count {"time_min":"2023-11-03"}`, `{"2023-11-03":0}`},
		{`traffic_source_count {"traffic_source":"referral"}`, `{"2023-11-01":1,"2023-11-03":0}`},
		{`get_average_session_duration {"time_max":"2023-11-01"}`, `{"2023-11-01":7.5}`},
		{`get_visitor_information_by_id {"visitor_id":"0007"}`, `[{"date_of_visit":"2023-11-01","page_views":"2",` +
			`"session_duration_seconds":"10","traffic_source":"direct","user_engaged":true,"visitor_id":"0007"}]`},
		{`get_visitor_information_by_id {"visitor_id":"7"}`, `"Visitor not found."`},
		{newPlot, `"plots/a_b_total_visits_bar.png"`},
	}
	effects := map[string]trace.Effect{}
	for _, tool := range Tools() {
		effects[filepath.Ext(tool.Name)[1:]] = tool.Effect
	}
	db := open(t)
	w := db.New()
	used := map[string]bool{}
	for _, step := range steps {
		name, _, _ := strings.Cut(step.line, " ")
		used[name] = true
		before := state(t, w)
		out, err := call(t, w, step.line)
		require.NoError(t, err, step.line)
		assert.Equal(t, step.want, summary(out), step.line)
		assert.Equal(t, effects[name] == trace.Read, before == state(t, w), step.line)
		if text, ok := out.(string); ok {
			assert.False(t, IsFailure(text), text)
		}
	}
	assert.Len(t, used, 27)
	assert.Len(t, effects, 27)
	require.NoError(t, w.Reset(t.Context()))
	assert.Equal(t, "{}", state(t, w))
	assert.Equal(t, open(t), db, "the initial state is shared, and must not change")
	assert.Equal(t, "2023-11-30 00:00:00 +0000 UTC", w.(world.Clock).Now().String())
}

// summary gives the ids in a list of rows, and any other output as JSON.
func summary(out any) string {
	var ids []string
	list, _ := out.([]any)
	for _, item := range list {
		cells, _ := item.(map[string]any)
		for id := range tableCount {
			if text, ok := cells[id.key()].(string); ok {
				ids = append(ids, text)
			}
		}
	}
	if ids == nil {
		return jsonval.Text(out)
	}
	return strings.Join(ids, " ")
}

func TestRefusalsChangeNothing(t *testing.T) {
	w := open(t).New()
	for _, c := range []struct{ line, want string }{
		{`fly {}`, "no tool"},
		{`delete_event {"event_id":"00000001","why":"ill"}`, `no argument "why"`},
		{`delete_event {"event_id":["00000001"]}`, "must be text"},
		{`delete_event {"event_id":""}`, "Event ID not provided."},
		{`delete_customer {"customer_id":"1"}`, "Customer not found."},
		{`search_events {"query":"("}`, "not a regular expression"},
		{`search_events {"time_min":"2023-11-31"}`, "not a date"},
		{`search_customers {"status":""}`, "No search parameters"},
		{`get_task_information_by_id {"task_id":"00000001","field":"size"}`, "Field not found."},
		{`send_email {"recipient":"ada","subject":"s","body":"b"}`, "Invalid recipient"},
		{`update_task {"task_id":"00000001","field":"size","new_value":"9"}`, "Field not valid."},
		{`update_customer {"customer_id":"00000001","field":"status","new_value":"won"}`, "Status not valid."},
		{`update_customer {"customer_id":"00000001","field":"product_interest","new_value":"Mugs"}`, "Product"},
		{`add_customer {"customer_name":"Eve"}`, "required fields"},
		{strings.Replace(newTask, "ADA", "bo", 1), "Assignee email not valid."},
		{strings.Replace(newTask, "Backlog", "backlog", 1), "List not valid."},
		{strings.Replace(newTask, "Design", "Art", 1), "Board not valid."},
		{strings.Replace(newPlot, "bar", "pie", 1), "Plot type not valid."},
	} {
		_, err := call(t, w, c.line)
		var refusal *world.ToolError
		require.ErrorAs(t, err, &refusal, c.line)
		assert.Contains(t, refusal.Message, c.want)
		assert.True(t, IsFailure(refusal.Message), c.line)
		assert.Equal(t, "{}", state(t, w), c.line)
	}
}

func TestStateComparesAsTheBenchmarkDoes(t *testing.T) {
	db := open(t)
	assert.Equal(t, stateAfter(t, db, newEvent), stateAfter(t, db, strings.Replace(newEvent, "Tea", "TEA", 1)))
	assert.Equal(t, "{}", stateAfter(t, db, newEvent, `delete_event {"event_id":"00000004"}`))

	const lead = `add_customer {"customer_name":"Eve","assigned_to_email":"bo@pots.test","status":"Lead"}`
	assert.NotEqual(t, stateAfter(t, db, lead), stateAfter(t, db, strings.Replace(lead, "Lead", "lead", 1)))

	other := strings.Replace(newPlot, "bar", "line", 1)
	assert.NotEqual(t, stateAfter(t, db, newPlot, other), stateAfter(t, db, other, newPlot), "order counts")
}

func TestStateIsEqualExactlyWhenTheTablesAre(t *testing.T) {
	// The first of these calls can make the last initial row again.
	lines := []string{
		`create_event {"event_name":"KILN repair","participant_email":"bo@pots.test",` +
			`"event_start":"2023-12-04 10:00:00","duration":"30"}`,
		newEvent,
	}
	for id := 1; id <= 4; id++ {
		lines = append(lines, fmt.Sprintf(`delete_event {"event_id":"%08d"}`, id))
		for _, change := range [][2]string{
			{"duration", "30"}, {"duration", "60"}, {"event_name", "kiln REVIEW"}, {"room", "1"},
			{"event_id", "00000001"}, {"event_id", "00000004"},
		} {
			const update = `update_event {"event_id":"%08d","field":%q,"new_value":%q}`
			lines = append(lines, fmt.Sprintf(update, id, change[0], change[1]))
		}
	}
	db := open(t)
	random := rand.New(rand.NewPCG(1, 1))
	states := map[string]string{}
	contents := map[string]string{}
	const rounds = 5000
	for range rounds {
		w := db.New().(*office)
		for range random.IntN(5) {
			_, _ = call(t, w, lines[random.IntN(len(lines))]) // A refusal is one more way to a state.
		}
		calendar := w.tables[events]
		content := strings.ToLower(fmt.Sprint(calendar.columns, first(calendar.rows, len(calendar.rows))))
		got := state(t, w)
		if earlier, ok := states[content]; ok {
			require.Equal(t, earlier, got)
		}
		if earlier, ok := contents[got]; ok {
			require.Equal(t, earlier, content)
		}
		states[content] = got
		contents[got] = content
	}
	assert.Greater(t, len(states), 100)
}

func TestOpenNamesTheBadLine(t *testing.T) {
	for _, c := range []struct{ file, line, want string }{
		{"project_tasks.csv", "00000001,a,b,c,d,e", `project_tasks.csv:3: got the id "00000001" again`},
		{"project_tasks.csv", "00000002,a", "project_tasks.csv:3: got 2 columns, want 6"},
		{"emails.csv", `3,"cut`, "emails.csv:4: "},
		{"emails.csv", "3,a,b,c,d,\xe9", "emails.csv:4: got bytes that are not UTF-8"},
		{"analytics_data.csv", "2023-11-04,1,1,long,direct,True", "analytics_data.csv:5: want a whole number"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
		path := filepath.Join(dir, "workbench", "db", c.file)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(text, c.line...), 0o600))
		_, err = Open(dir)
		assert.ErrorContains(t, err, c.want)
	}
}
