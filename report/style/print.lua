-- Hands our classes to the functions of the same names in print.typ.
local blocks = { note = true, lead = true, short = true, ["warning-note"] = true }

local function wrapped(element, name, raw)
  local content = element.content
  content:insert(1, raw("typst", "#" .. name .. "["))
  content:insert(raw("typst", "];"))
  return content
end

function Div(div)
  local class = div.classes[#div.classes]
  if blocks[class] then
    return wrapped(div, class, pandoc.RawBlock)
  end
end

function Span(span)
  if span.classes[1] == "verdict" then
    return wrapped(span, span.classes[2], pandoc.RawInline)
  end
end

-- The paragraphs that open a section stay with what they introduce, and so does their heading.
function Pandoc(document)
  local is_opening, level, laid_out = false, 0, pandoc.Blocks({})
  for place, block in ipairs(document.blocks) do
    local next = document.blocks[place + 1]
    if is_opening and block.t == "Para" and next and (next.t ~= "Header" or next.level > level) then
      laid_out:extend(wrapped(pandoc.Div(block), "leading-in", pandoc.RawBlock))
    else
      laid_out:insert(block)
    end
    level = block.t == "Header" and block.level or level
    is_opening = block.t == "Header" or (is_opening and block.t ~= "Div")
  end
  document.blocks = laid_out
  return document
end
