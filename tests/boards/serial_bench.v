// The far end of the serial cable, written apart from the design and run by its own timing.
// Each line of standard input is a bit time, a count and that many nine-bit words in hexadecimal:
// a byte under its stop bit. The bench sends them, prints what the board sends until it has fallen
// silent, and ends the line. A bit time of zero resets the board instead.
module serial_bench;
    parameter BIT = 0;      // the board's bit time; a clock period is 20
    parameter SILENCE = 0;  // longer than the board ever works without sending
    localparam STDIN = 32'h8000_0000;

    reg clk = 0, rst = 1, rx = 1;
    wire tx;
    din_board board (.clk(clk), .rst(rst), .rx(rx), .tx(tx));
    always #10 clk = ~clk;

    reg [7:0] received;
    time last_active = 0;
    always @(negedge tx) begin
        #(BIT / 2);
        repeat (8) #BIT received = {tx, received[7:1]};
        #BIT if (tx === 1) $write("%h", received); else $write("no stop bit");
        last_active = $time;
    end

    integer bit_time, count, status;
    reg [8:0] word;
    initial begin
        #105 rst = 0;
        while ($fscanf(STDIN, "%d %d", bit_time, count) == 2) begin
            if (bit_time == 0) begin
                rst = 1;
                #20 rst = 0;
            end
            repeat (count) begin
                status = $fscanf(STDIN, "%h", word);
                rx = 0;
                repeat (9) #bit_time {word, rx} = {1'b1, word};
                #bit_time rx = 1;
            end
            last_active = $time;
            while ($time < last_active + SILENCE) #BIT;
            $display;
            $fflush;
        end
        $finish;
    end
endmodule
