// Clocks the words of a file through a plain core, writes its answers, and prints the CPU seconds.
#include <cstdio>
#include <cstring>
#include <ctime>
#include <vector>

#include "Vdin_core.h"

int main(int, char **arguments) {
    const size_t samples = atol(arguments[1]), bytes = atol(arguments[2]);
    std::vector<char> words(samples * bytes), answers;
    answers.reserve(samples);
    if (fread(words.data(), bytes, samples, fopen("words.bin", "rb")) != samples) return 1;

    Vdin_core core;
    auto tick = [&core] {
        core.clk = 0;
        core.eval();
        core.clk = 1;
        core.eval();
    };
    core.rst = 1;
    tick();
    core.rst = 0;
    core.in_valid = 1;

    const clock_t start = clock();
    for (size_t sent = 0; answers.size() < samples; sent++) {
        if (sent < samples) memcpy(&core.in_data, &words[sent * bytes], bytes);
        tick();
        if (core.out_valid) answers.push_back(core.out_class);
    }
    printf("%f\n", double(clock() - start) / CLOCKS_PER_SEC);
    return fwrite(answers.data(), 1, samples, fopen("answers.bin", "wb")) != samples;
}
