# Records `slipway demo` into demo.gif and demo.png. From the repository's root:
#
#   go build . && vhs docs/demo.tape

Output docs/demo.gif

Set Shell bash
Set FontFamily "DejaVu Sans Mono"
Set FontSize 16
Set Width 1240
Set Height 580
Set Padding 16
Set Framerate 10
Set CursorBlink false

Env LANG "C.UTF-8"
Env COLORTERM "truecolor"

Hide
Type "PATH=$PWD:$PATH; clear" Enter
Show

Type "slipway demo --confirm" Sleep 500ms Enter
Wait+Screen /y apply/
Sleep 3s
Type "y"
Sleep 1s
Type@400ms "jjj"

Wait+Screen@60s /tasks failing/
Sleep 1s
Type "n"
Wait+Screen@60s /rolling back/
Sleep 1.5s
Screenshot docs/demo.png
Wait+Screen@60s /exit 3/
Sleep 2s

Type "t" Sleep 4s
Type "q" Sleep 4s
