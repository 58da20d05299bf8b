"""Neovim behaves the same. Its LuaJIT has its own stack frames, throws through C, and compiles code as it runs."""

import real
import support

ERRORS = """
local caught = 0
for i = 1, 1000 do
  caught = caught + (pcall(error, "x") and 0 or 1)
  caught = caught + (pcall(vim.api.nvim_command, "no-such-command") and 0 or 1)
  caught = caught + (pcall(table.sort, { 1, 2, 3 }, function() error(i) end) and 0 or 1)
  caught = caught + (coroutine.resume(coroutine.create(function() vim.fn.luaeval("error()") end)) and 0 or 1)
end
io.write(caught, "\\n")
"""

EDITING = """
local ffi = require("ffi")
ffi.cdef("uint64_t uv_hrtime(void);")
local lines, sum = {}, 0
for i = 1, 20000 do
  lines[i] = ("line %d"):format(i * 7919 % 20011)
  sum = sum + (ffi.C.uv_hrtime() > 0 and i or 0)
end
vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
vim.cmd("silent %s/line/row/ | sort n")
io.write(sum, " ", vim.fn.sha256(table.concat(vim.fn.getline(1, "$"))), " ", vim.fn.system("echo child"))

local ticks, timer = 0, vim.loop.new_timer()
timer:start(1, 1, function() ticks = ticks + 1; if ticks == 20 then timer:close() end end)
vim.wait(60000, function() return ticks == 20 end)
io.write(ticks, "\\n")
"""


class Neovim(real.RealProgram):
    def run_lua(self, script):
        support.need("nvim")
        (self.tmp / "script.lua").write_text(script)
        return self.same_with_soprof(["nvim", "--clean", "--headless", "-c", "luafile script.lua", "-c", "qa!"],
                                     env={"HOME": self.tmp})

    def test_errors_unwind_through_lua_and_c(self):
        self.assert_counted(self.run_lua(ERRORS), "libluajit")

    def test_editing_with_compiled_loops_a_child_and_a_timer(self):
        self.assertGreaterEqual(support.function(self.run_lua(EDITING), "uv_hrtime")["calls"], 20000)
