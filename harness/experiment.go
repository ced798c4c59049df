package harness

// An Experiment is a table: labelled rows of named measures. Its columns are
// the measures' names in order of first appearance, and a row may lack some.
type Experiment struct {
	// Name is what selects the experiment on the command line.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Dataset names what was measured, and Data says what kind of data it is.
	Dataset string   `json:"dataset"`
	Data    DataKind `json:"data"`
	// Heading heads the column of row labels, such as "method".
	Heading string   `json:"heading"`
	Notes   []string `json:"notes,omitempty"`
	Rows    []Row    `json:"rows"`
	// Details are supporting rows, such as every point of a sweep. They are
	// kept in the saved result and left out of tables.
	Details []Row `json:"details,omitempty"`
	// Rivalry is set on a table that measured the compiler's F1.
	Rivalry *Rivalry `json:"rivalry,omitempty"`
}

// A Rivalry sets a method's F1 beside the highest that a baseline in its table
// reached.
type Rivalry struct {
	// Method and Rival are the labels of the two rows.
	Method  string  `json:"method"`
	Rival   string  `json:"rival"`
	F1      float64 `json:"f1"`
	RivalF1 float64 `json:"rival_f1"`
	// Difference is F1 less RivalF1, with its paired 95% interval by task.
	Difference Rate     `json:"difference"`
	Standing   Standing `json:"standing"`
}

// A Standing says how a method fared against its rival.
type Standing string

// The standings. A method is tied if the interval of the difference holds 0.
const (
	Ahead  Standing = "ahead"
	Tied   Standing = "tied"
	Behind Standing = "behind"
)

// A DataKind says what an experiment was measured on.
type DataKind string

// The kinds of data. A synthetic table never holds a published figure.
const (
	RealData      DataKind = "real"
	SyntheticData DataKind = "synthetic"
	NoData        DataKind = "none"
)

// A Row is one line of an experiment.
type Row struct {
	Label    string    `json:"label"`
	Measures []Measure `json:"measures"`
	Status   Status    `json:"status"`
	// Remedy is set on a [NotRun] row: the command that makes it run.
	Remedy string `json:"remedy,omitempty"`
}

// A Status says how a row stands to the published one.
type Status string

// The statuses of a row.
const (
	// Reproduced and Differs are verdicts, given only on the paper's own data.
	Reproduced Status = "reproduced"
	Differs    Status = "differs"
	// DifferentData is a measurement that can neither confirm nor refute a
	// published figure.
	DifferentData Status = "different data"
	NotRun        Status = "not run"
)

// A Measure is one cell of a row. Any of its figures may be absent.
type Measure struct {
	Name      string      `json:"name"`
	Kind      MeasureKind `json:"kind"`
	Published *float64    `json:"published,omitempty"`
	// Value is the measured figure: nil if not run, or if its denominator is 0.
	Value *float64 `json:"value"`
	// Interval is Value's 95% interval.
	Interval *Interval `json:"interval,omitempty"`
	// Clustered is the 95% interval by task, where Interval is not that already.
	Clustered *Interval `json:"clustered,omitempty"`
	// Text is the value of a [TextMeasure].
	Text string `json:"text,omitempty"`
}

// An Interval is a range of plausible values.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A MeasureKind says how a measure is written.
type MeasureKind string

// The kinds of measure.
const (
	RateMeasure   MeasureKind = "rate"   // from 0 to 1, written 0.936
	ShareMeasure  MeasureKind = "share"  // from 0 to 1, written 51.4%
	NumberMeasure MeasureKind = "number" // a count or any plain number
	TextMeasure   MeasureKind = "text"   // an outcome, such as "refused"
)
