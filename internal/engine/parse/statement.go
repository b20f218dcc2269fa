package parse

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

var (
	queryWords   = setOf("SELECT WITH VALUES TABLE FROM (")
	commandWords = setOf(`
		ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR CLOSE COMMENT COMMIT CREATE DECLARE DELETE DESC DESCRIBE DFS DROP EXECUTE EXPLAIN
		EXPORT FETCH GRANT IMPORT INSERT LIST LOAD LOCK MAP MERGE MSCK OPEN REDUCE REFRESH REPAIR REPLACE RESET REVOKE ROLLBACK SET
		SHOW START TRUNCATE UNCACHE UNLOCK UPDATE USE`)
)

// Query reads what spark.sql takes. It declines every statement but a query.
func (t *Tree) Query(settings *conf.Settings, text string) *pb.Relation {
	// A command is declined before the lexer can object to it: after SET, anything goes.
	if word := (&lexer{text: text}).next().key; commandWords[word] {
		panic(fault.Declined("the SQL statement %s", word))
	}
	return whole(t.parser(settings, text), (*parser).statement)
}

func (p *parser) statement() *pb.Relation {
	if first := p.peek(0); !queryWords[first.key] && strings.TrimSpace(p.text) != "" && p.peek(1).key != ":" { // a colon makes it a script's label
		panic(p.errorAt(syntaxError, first, "No statement begins like this"))
	}
	r := p.query()
	for p.sees(";") {
		p.take()
	}
	return r
}
