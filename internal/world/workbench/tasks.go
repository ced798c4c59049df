package workbench

import "github.com/tracebench/tracebench/internal/world"

var (
	taskFields = layouts[tasks].columns[1:]
	lists      = []string{"Backlog", "In Progress", "In Review", "Completed"}
	boards     = []string{"Back end", "Front end", "Design"}
)

func searchTasks(w *office, a args) (any, error) {
	if len(a) == 0 {
		return nil, world.Refuse("No search parameters provided.")
	}
	found, err := matching(w.tables[tasks].rows, a, taskFields...)
	if err != nil {
		return nil, err
	}
	return first(found, len(found)), nil
}

func checkTask(w *office, column, value string) error {
	switch column {
	case "assigned_to_email":
		if w.tables[tasks].find(column, value) == nil {
			return world.Refuse("Assignee email not valid. Please choose from the list of team members.")
		}
	case "list_name":
		return oneOf("List", value, lists)
	case "board":
		return oneOf("Board", value, boards)
	}
	return nil
}

func createTask(w *office, a args) (any, error) {
	if a.lacks(taskFields...) {
		return nil, world.Refuse("Missing task details.")
	}
	for _, column := range taskFields {
		if err := checkTask(w, column, stored(column, a[column])); err != nil {
			return nil, err
		}
	}
	t := &w.tables[tasks]
	id, err := t.nextID()
	if err != nil {
		return nil, err
	}
	t.add(t.rowFrom(id, a))
	return id, nil
}
