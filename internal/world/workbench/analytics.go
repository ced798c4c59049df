package workbench

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
)

var (
	plotValues = []string{
		"total_visits", "session_duration_seconds", "user_engaged",
		"visits_direct", "visits_referral", "visits_search_engine", "visits_social_media",
	}
	plotTypes = []string{"bar", "line", "scatter", "histogram"}
)

type visit struct {
	*row
	seconds int
	engaged bool
}

// A day sums the visits of one date.
type day struct{ visits, engaged, fromSource, seconds int }

// daily returns the tool that gives a figure for each date that has visits.
func daily(figure func(day) any) handler {
	return func(w *office, a args) (any, error) {
		days := map[string]day{}
		for _, v := range w.db.visits {
			date := v.text("date_of_visit")
			if !within(date, a["time_min"], a["time_max"]) {
				continue
			}
			d := days[date]
			d.visits++
			d.seconds += v.seconds
			if v.engaged {
				d.engaged++
			}
			if a.lacks("traffic_source") || v.text("traffic_source") == a["traffic_source"] {
				d.fromSource++
			}
			days[date] = d
		}
		figures := make(map[string]any, len(days))
		for date, d := range days {
			figures[date] = figure(d)
		}
		return figures, nil
	}
}

func (d day) visitCount() any   { return jsonval.Int(d.visits) }
func (d day) engagedCount() any { return jsonval.Int(d.engaged) }
func (d day) sourceCount() any  { return jsonval.Int(d.fromSource) }
func (d day) meanSeconds() any  { return jsonval.Float(float64(d.seconds) / float64(d.visits)) }

func getVisitor(w *office, a args) (any, error) {
	if a.lacks("visitor_id") {
		return nil, world.Refuse("Visitor ID not provided.")
	}
	var found []any
	for _, v := range w.db.visits {
		if v.text("visitor_id") == a["visitor_id"] {
			found = append(found, v.cells)
		}
	}
	if len(found) == 0 {
		return noVisitor, nil
	}
	return found, nil
}

func createPlot(w *office, a args) (any, error) {
	switch {
	case a.lacks("time_min"):
		return nil, world.Refuse("Start date not provided.")
	case a.lacks("time_max"):
		return nil, world.Refuse("End date not provided.")
	case !slices.Contains(plotValues, a["value_to_plot"]):
		// As recorded, although the last four are not the names that work.
		return nil, world.Refuse("Value to plot must be one of 'total_visits', 'session_duration_seconds', " +
			"'user_engaged', 'direct', 'referral', 'search engine', 'social media'")
	}
	if err := oneOf("Plot type", a["plot_type"], plotTypes); err != nil {
		return nil, err
	}
	parts := []string{a["time_min"], a["time_max"], a["value_to_plot"], a["plot_type"]}
	path := "plots/" + strings.Join(parts, "_") + ".png"
	t := &w.tables[plots]
	t.add(t.rowFrom(path, nil))
	return path, nil
}
