# Records `slipway demo home` into demo.gif, home.png and demo.png. From the repository's root:
#
#   go build . && vhs docs/demo.tape

Output docs/demo.gif

Set Shell bash
Set FontFamily "DejaVu Sans Mono"
Set FontSize 16
Set Width 1300
Set Height 700
Set Padding 16
Set Framerate 10
Set CursorBlink false

Env LANG "C.UTF-8"
Env COLORTERM "truecolor"

Hide
Type "PATH=$PWD:$PATH; clear" Enter
Show

# A crash loop: its cause, its history and its metrics.
Type "slipway demo home" Sleep 500ms Enter
Wait+Screen /cannot reach redis/
Sleep 3s
Screenshot docs/home.png
Sleep 300ms
Tab Sleep 2.5s
Tab@100ms 3 Sleep 2.5s
Escape Sleep 500ms

# A release of api and web.
Type@400ms "jjxxk"
Type "d"
Wait+Screen /pushed/
Sleep 1.5s
Enter
Wait+Screen /y apply/
Sleep 3s
Type "y"

# It meets a 429, a colliding registration and a rollback.
Wait+Screen@60s /esc dismiss/
Sleep 4s
Type "t" Sleep 4s
Escape Sleep 300ms
Tab Sleep 5s

# The board of one run, for the manual.
Hide
Type "q" Sleep 2s
Type "clear; slipway demo" Enter
Wait+Screen@60s /tasks failing/
Sleep 1s
Type "n"
Wait+Screen@60s /rolling back/
Sleep 1.5s
Show
Screenshot docs/demo.png
Sleep 100ms
