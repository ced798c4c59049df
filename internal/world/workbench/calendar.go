package workbench

import (
	"time"

	"github.com/tracebench/tracebench/internal/world"
)

func searchEvents(w *office, a args) (any, error) {
	query, err := pattern(a["query"])
	if err != nil {
		return nil, err
	}
	low, high, err := a.bounds("time", time.DateTime)
	if err != nil {
		return nil, err
	}
	var found []*row
	for _, r := range w.tables[events].rows {
		matches := query.MatchString(r.text("event_name")) || query.MatchString(r.text("participant_email"))
		if matches && within(respell(r.text("event_start"), time.DateTime), low, high) {
			found = append(found, r)
		}
	}
	if len(found) == 0 {
		return noEvents, nil
	}
	return first(found, pageSize), nil
}

func createEvent(w *office, a args) (any, error) {
	switch {
	case a.lacks("event_name"):
		return nil, world.Refuse("Event name not provided.")
	case a.lacks("participant_email"):
		return nil, world.Refuse("Participant email not provided.")
	case a.lacks("event_start"):
		return nil, world.Refuse("Event start not provided.")
	case a.lacks("duration"):
		return nil, world.Refuse("Event duration not provided.")
	}
	t := &w.tables[events]
	id, err := t.nextID()
	if err != nil {
		return nil, err
	}
	t.add(t.rowFrom(id, a))
	return id, nil
}
