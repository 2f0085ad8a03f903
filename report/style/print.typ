#let muted = rgb("#56616e")
#set text(font: ("Open Sans", "Noto Sans CJK JP", "DejaVu Sans"), fill: rgb("#1f2933"), hyphenate: false)
#set smartquote(enabled: false)
#set par(justify: false, leading: 0.6em, spacing: 0.95em)
#set block(spacing: 0.95em)
#show link: set text(fill: rgb("#0a62a0"))
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 17pt)
#show heading.where(level: 1): it => block(
  width: 100%, above: 2.2em, stroke: (top: 1.5pt), inset: (top: 0.7em), sticky: true, it,
)
#show heading.where(level: 2): set text(size: 13pt)
#show heading.where(level: 3): set block(above: 1.1em)
#show heading.where(level: 3): set text(size: 10.5pt)
#show raw.where(block: true): set text(size: 7.5pt)
#set table(inset: (x: 5pt, y: 3.2pt), stroke: (_, y) => (
  bottom: if y == 0 { 0.7pt + muted } else { 0.4pt + rgb("#e1e5ea") },
))
#show table: set text(size: 8.5pt)
#show table.cell.where(y: 0): set text(weight: "bold")
#set table.cell(breakable: false)

// One function for each of the report's classes.
#let boxed(body, ..look) = block(width: 100%, inset: 7pt, breakable: false, ..look, body)
#let note(body) = block(text(size: 8.5pt, fill: muted, body))
#let lead(body) = block(sticky: true, text(weight: "bold", size: 9.5pt, body))
#let short(body) = block(breakable: false, sticky: true, body)
#let warning-note(body) = boxed(text(size: 9.5pt, body), fill: rgb("#fdf3dc"))
#let badge(fill, ink) = body => box(
  fill: rgb(fill), inset: (x: 3pt), outset: (y: 2.3pt), radius: 2pt,
  text(size: 8pt, weight: "bold", fill: rgb(ink), body),
)
#let holds = badge("#d3eee4", "#05523b")
#let does-not-hold = badge("#fbe0cf", "#7d3300")
#let inconclusive = badge("#fdf0c8", "#614900")
#let not-testable = badge("#eceff2", "#56616e")
