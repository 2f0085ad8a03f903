// The layouts that generated text calls. A project's own styles are in report/style.

#let masthead(title, below) = {
  set document(title: title)
  block(width: 100%, below: 1em, stroke: (bottom: 1.5pt), inset: (bottom: 0.8em), {
    block(below: 1em, text(size: 20pt, weight: "bold", title))
    below
  })
}

#let tiles(..cells) = {
  let count = cells.pos().len()
  let across = if count in (5, 6) { 3 } else { 4 }
  grid(
    columns: (1fr,) * across, gutter: 4pt, inset: 6pt,
    fill: (x, y) => if y * across + x < count { rgb("#f2f4f7") },
    ..cells.pos().map(cell => { set block(spacing: 0.6em); set par(spacing: 0.6em); cell }),
  )
}

// A claim, its chart and their text are never parted: each sticks to the next, until `closing`.
#let leading-in(body) = block(breakable: false, sticky: true, body)
#let exhibit-start(anchor) = block(above: 1.2em, below: 0pt, sticky: true, anchor)
#let claim(body) = block(
  width: 100%, above: 0.8em, inset: 8pt, breakable: false, sticky: true,
  fill: rgb("#f7f8fa"), stroke: (left: 3pt + rgb("#c5ccd4")), body,
)
#let chart(file) = block(above: 1em, below: 0.6em, sticky: true, image(file, width: 100%))
// Typst passes over a block with nothing in it, so this one has a fill.
#let closing(body) = block(breakable: false, fill: white, body)

#let page-of(place) = context link(place)[page~#locate(place).page()]
