package plots

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tracebench/tracebench/internal/text/plain"
)

// Lengths are in points.
const (
	width      vg.Length = 640
	margin     vg.Length = 8
	lineHeight vg.Length = 17
	labelWidth vg.Length = 230
	// axesHeight is what a panel needs besides its rows.
	axesHeight vg.Length = 50
	// mostRows keeps a plot to a page.
	mostRows = 40
)

// These stand out on white and on near black. No meaning rests on them alone.
var (
	blue   = color.RGBA{0x2b, 0x7f, 0xd4, 0xff}
	orange = color.RGBA{0xd4, 0x6a, 0x0a, 0xff}
	green  = color.RGBA{0x1f, 0x94, 0x6b, 0xff}

	faint = draw.LineStyle{Color: color.NRGBA{A: 0x28}, Width: 0.5}
)

// A key is an entry of the legend.
type key struct {
	label string
	glyph draw.GlyphStyle
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// fitted makes s one line that is no wider than limit. It cuts the middle, since
// long names mostly differ at their ends.
func fitted(s string, size, limit vg.Length) string {
	s = plain.Line(s)
	runes := []rune(s)
	for keep := min(len(runes)/2, 100); keep > 0 && lettering(size).Width(s) > limit; keep-- {
		s = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return s
}

func (p Plot) headHeight() vg.Length {
	if len(p.keys) > 0 {
		return 3 * lineHeight
	}
	return 2 * lineHeight
}

func (p Plot) fullHeight() vg.Length { return p.headHeight() + p.height + 2*margin }

// draw puts the title, caption and legend over the body, so that a plot copied
// out of the report still says what it is.
func (p Plot) draw(c draw.Canvas, background color.Color) {
	if background != nil {
		c.SetColor(background)
		c.Fill(c.Path())
	}
	c = draw.Crop(c, margin, -margin, margin, -margin)
	at := vg.Point{X: c.Min.X, Y: c.Max.Y - 14}
	c.FillText(lettering(13), at, fitted(p.Title, 13, c.Size().X))
	at.Y -= lineHeight - 2
	c.FillText(lettering(10), at, fitted(p.caption, 10, c.Size().X))
	at.Y -= lineHeight - 2
	for _, k := range p.keys {
		c.DrawGlyph(k.glyph, at.Add(vg.Point{X: 5, Y: 5}))
		c.FillText(lettering(10), at.Add(vg.Point{X: 14}), k.label)
		at.X += lettering(10).Width(k.label) + 30
	}
	p.paint(draw.Crop(c, 0, 0, 0, -p.headHeight()))
}

func newPanel() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering(10).Font, lettering(10).Font
	}
	return p
}

// sideBySide draws panels of equal width in a row. It centres each title over
// the data, where a plot's own would be centred over the row labels too.
func sideBySide(c draw.Canvas, titles []string, panels []*plot.Plot) {
	tiles := plot.Align([][]*plot.Plot{panels}, draw.Tiles{Rows: 1, Cols: len(panels), PadX: 10, PadTop: lineHeight + 6}, c)
	heading := lettering(11)
	heading.XAlign = text.XCenter
	for i, p := range panels {
		p.Draw(tiles[0][i])
		data := p.DataCanvas(tiles[0][i])
		c.FillText(heading, vg.Point{X: data.Center().X, Y: c.Max.Y - lineHeight}, fitted(titles[i], 11, data.Size().X))
	}
}

// rowPanel has a row for each label, from the top, at y = 0, -1, and so on.
func rowPanel(labels []string, named bool) *plot.Plot {
	p := newPanel()
	var ticks plot.ConstantTicks
	for i, label := range labels {
		if named {
			ticks = append(ticks, plot.Tick{Value: float64(-i), Label: fitted(label, 10, labelWidth)})
		}
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Tick.Width, p.Y.Width = ticks, 0, 0, 0
	p.Y.Min, p.Y.Max, p.Y.Padding = 0.5-float64(len(labels)), 0.5, 8
	return p
}

// A painter draws in a panel, given the place of each pair of values.
type painter func(c draw.Canvas, at func(x, y float64) vg.Point)

func (f painter) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	f(c, func(a, b float64) vg.Point { return vg.Point{X: x(a), Y: y(b)} })
}

func line(c draw.Canvas, style draw.LineStyle, points ...vg.Point) { c.StrokeLines(style, points) }

var unitTicks = plot.ConstantTicks{{Value: 0, Label: "0"}, {Value: 0.25}, {Value: 0.5, Label: "0.5"}, {Value: 0.75}, {Value: 1, Label: "1"}}

// diamond is hollow, so that a measured mark shows through it.
type diamond struct{}

func (diamond) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	across, up := vg.Point{X: style.Radius}, vg.Point{Y: style.Radius}
	line(*c, draw.LineStyle{Color: style.Color, Width: 1.2}, at.Add(up), at.Add(across), at.Sub(up), at.Sub(across), at.Add(up), at.Add(across))
}
