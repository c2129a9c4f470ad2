// Keeps a compiler busy for some seconds, in its parser, its templates and its optimiser.

#include <future>
#include <iostream>
#include <map>
#include <regex>

void replace(char **words)
{
    std::regex pattern(words[1]);
    std::string text = words[2];
    std::map<std::string, std::smatch> matches;
    std::regex_search(text, matches[text], pattern);
    std::cout << std::async([&] { return std::regex_replace(text, pattern, "x"); }).get();
}
