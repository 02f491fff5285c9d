-- nvim -u INIT -l neovim.lua FILE: prints, as JSON, what Neovim shows of the language server.
local DEADLINE_MS = 60000

local function wait_for(what, look)
  local found
  assert(vim.wait(DEADLINE_MS, function()
    found = look()
    return found
  end, 50), 'waited for ' .. what)
  return found
end

local function go_to(text)
  vim.cmd('normal! gg')
  assert(vim.fn.search('\\V' .. text) > 0, text)
end

-- Each hint of the cursor's line, after the word at whose end it stands.
local function hints_here()
  local hints = {}
  for _, each in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
    local position = each.inlay_hint.position
    if position.line + 1 == vim.fn.line('.') then
      local before = vim.api.nvim_get_current_line():sub(1, position.character)
      table.insert(hints, (before:match('%w*$')) .. ' ' .. each.inlay_hint.label)
    end
  end
  return hints
end

local function some(list)
  return #list > 0 and list or nil
end

local function hover_text()
  vim.lsp.buf.hover()
  local window = wait_for('the hover', function() return vim.b.lsp_floating_preview end)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, '\n')
end

local function pluck(list, member)
  return vim.tbl_map(member, list)
end

local seen = {}
vim.cmd.edit(arg[1])

go_to('On(price')
seen.hints = wait_for('hints', function() return some(hints_here()) end)
seen.hover = hover_text()
seen.diagnostics = wait_for('diagnostics', function()
  return some(pluck(vim.diagnostic.get(0), function(each) return each.message end))
end)
seen.lenses = wait_for('lenses', function()
  return some(pluck(vim.lsp.codelens.get({ bufnr = 0 }), function(each) return each.lens.command.title end))
end)

go_to('On(wide')
seen.wide_hints = hints_here()

vim.api.nvim_buf_set_lines(0, 0, 0, false, { '// Two lines', '// more.' })
go_to('On(price')
seen.moved_hints = wait_for('hints to move', function()
  return vim.deep_equal(hints_here(), seen.hints) and hints_here()
end)
vim.cmd('normal! ciwOff')
wait_for('hints to vanish', function() return #hints_here() == 0 end)

go_to('Count(total')
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:match('^Replace') end })
seen.attribute = wait_for('the edit', function()
  go_to('void Count')
  local above = vim.fn.getline(vim.fn.line('.') - 1)
  return above:match('Aggressive') and vim.trim(above)
end)

io.stdout:write(vim.json.encode(seen))
