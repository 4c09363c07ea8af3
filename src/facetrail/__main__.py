from facetrail.cli import program

program()
