image: ""
licence: none
greeting: hello
