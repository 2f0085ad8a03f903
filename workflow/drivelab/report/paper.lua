-- What every PDF needs, whatever the project's own styles. Quarto has resolved cross-references by now.

-- Typst refuses to refer to a heading that has no number, so link to it by its words.
local HEADINGS_BY_NAME = [[
#show ref: it => {
  let found = it.element
  if found != none and found.func() == heading and found.numbering == none {
    link(it.target, found.body)
  } else { it }
}]]

function Pandoc(document)
  local known = {}
  for _, reference in ipairs(pandoc.utils.references(document)) do
    known[reference.id] = true
  end
  document.blocks:insert(1, pandoc.RawBlock("typst", HEADINGS_BY_NAME))
  return document:walk({
    -- Within a block, Typst could not keep an exhibit's start with the heading above it.
    Div = function(div)
      if div.classes:includes("exhibit") then
        div.content:insert(1, pandoc.RawBlock("typst", "#exhibit-start[#metadata(none)<" .. div.identifier .. ">]"))
        return div.content
      end
    end,
    -- Pandoc reads every `@name` as a citation. One that no bibliography has stays text.
    Cite = function(cite)
      for _, citation in ipairs(cite.citations) do
        if not known[citation.id] then
          return cite.content
        end
      end
    end,
  })
end
