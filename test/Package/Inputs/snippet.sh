# Usage: snippet.sh PAGE HEADING. Prints the first block of code below the heading.
sed -n "/^#\+ $2\$/,/^\`\`\`\$/p" "$1" | sed '1,/^```./d;$d' | grep ''
