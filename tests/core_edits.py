"""Ways to damage or wrap a generated core, for the checks that must notice."""

import json
import re

WRAPPER = """
module wrapper(input aclk, input aresetn, input [{top}:0] s_axis_tdata, input s_axis_tvalid,
    input s_axis_tlast, output s_axis_tready, output [7:0] m_axis_tdata, output m_axis_tvalid,
    output m_axis_tlast, input m_axis_tready);
  wire [7:0] answer;
  wire valid, last;
  reg [15:0] sent = 0;
  reg waited = 0;
  always @(posedge aclk) if (valid && m_axis_tready) sent <= sent + 1;
  always @(posedge aclk) waited <= valid && !m_axis_tready;
  din_core inner(.aclk(aclk), .aresetn({aresetn}), .s_axis_tdata({data}),
    .s_axis_tvalid(s_axis_tvalid), .s_axis_tlast(s_axis_tlast), .s_axis_tready(s_axis_tready),
    .m_axis_tdata(answer), .m_axis_tvalid(valid), .m_axis_tlast(last), .m_axis_tready({ready}));
  assign m_axis_tdata = {answer};
  assign m_axis_tvalid = {valid};
  assign m_axis_tlast = {last};
endmodule
"""
FAITHFUL = {
    "answer": "answer",
    "valid": "valid",
    "last": "last",
    "ready": "m_axis_tready",
    "aresetn": "aresetn",
    "data": "s_axis_tdata",
}


def edit(core, pattern, replacement):
    text, count = re.subn(pattern, replacement, (core / "din_core.v").read_text(), count=1)
    assert count
    (core / "din_core.v").write_text(text)


def wrap(core, **changes):
    manifest = json.loads((core / "manifest.json").read_text())
    text = WRAPPER.format(top=manifest["input_bits"] - 1, **FAITHFUL | changes)
    (core / "wrapper.v").write_text(text)
    (core / "manifest.json").write_text(json.dumps(manifest | {"top": "wrapper"}))


def flip_low_bit(found):
    return f"{found[1]}{int(found[2], 16) ^ 1:x})"
