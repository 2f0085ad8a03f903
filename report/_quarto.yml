project:
  render: [report.qmd]
metadata-files: [generated/title.json]
lang: en-GB
toc-title: Contents
# Text is escaped to stay as written, so no quotes or dashes are to be improved.
from: markdown-smart
format:
  html:
    theme: [default, style/screen.scss]
    embed-resources: true
    html-math-method: mathml
    format-links: false
    toc: true
    toc-depth: 2
    toc-location: left
    toc-expand: 1
    anchor-sections: false
    code-copy: false
    code-overflow: wrap
  typst:
    papersize: a4
    margin: {x: 2cm, top: 1.7cm, bottom: 1.9cm}
    mainfont: Open Sans
    fontsize: 10pt
    include-before-body: style/print.typ
    filters: [style/print.lua]
